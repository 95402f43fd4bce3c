#pragma once

#include <string_view>

namespace ovenbird::fuzz {

// Gives the bytes to the parser that a folder of the corpus is named after. True when it accepts them. It may
// refuse them with an Error; any other exception is a fault, and so is a broken promise.
bool try_parser(std::string_view name, std::string_view input);

}  // namespace ovenbird::fuzz
