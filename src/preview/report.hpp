#pragma once

#include "preview/differences.hpp"

namespace ovenbird::preview {

struct Report {
  const Change& change;
  const Differences& differences;
  PortSets& ports;
  std::vector<Warning> warnings;
};

std::string report_text(const Report& report);
std::string report_markdown(const Report& report);
std::string report_json(const Report& report);

}  // namespace ovenbird::preview
