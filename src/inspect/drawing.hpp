#pragma once

#include "inspect/trace.hpp"

namespace ovenbird::inspect {

std::string draw_text(const Trace& trace);
std::string draw_mermaid(const Trace& trace);
// One HTML page that needs nothing else.
std::string draw_page(const Trace& trace);

std::string role_in_words(std::string role);
// With its object.
std::string step_in_words(const Step& step);

}  // namespace ovenbird::inspect
