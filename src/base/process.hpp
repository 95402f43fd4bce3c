#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace ovenbird {

struct Command {
  std::vector<std::string> arguments;              // The first is found on PATH. No shell is involved.
  std::map<std::string, std::string> environment;  // On top of this process's own.
  std::string input;
  std::chrono::seconds timeout{30};
};

// Runs a program to its end and returns its standard output. Blocks. Any status but 0 is an Error that
// carries the program's standard error.
std::string run_command(const Command& command);

std::string host_name();
// Ovenbird's version.
const char* version();

}  // namespace ovenbird
