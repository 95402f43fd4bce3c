#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ovenbird {

struct Command {
  std::vector<std::string> arguments;              // The first is found on PATH. No shell is involved.
  std::map<std::string, std::string> environment;  // On top of this process's own.
  std::string input;
  std::chrono::seconds timeout{30};
  std::string output_file;  // Where its standard output goes, if it is not to be returned.
};

struct Outcome {
  int status;  // As a shell gives it: for a signal, 128 and its number.
  std::string output;
  std::string errors;
};

// Runs a program to its end. Blocks. One that cannot start or takes too long is an Error.
Outcome attempt_command(const Command& command);

// The same, for its standard output. Any status but 0 is an Error that carries its standard error.
std::string run_command(const Command& command);

// A program that runs beside this one, with the same standard output and error.
class Daemon {
 public:
  explicit Daemon(std::vector<std::string> arguments);
  Daemon(const Daemon&) = delete;
  // Ends it with SIGTERM if it still runs, and waits.
  ~Daemon();

  // As Outcome has it. Nothing while it runs.
  std::optional<int> status();
  void wait();

 private:
  void reap(int options);

  pid_t pid_;
  std::optional<int> status_;
};

std::string host_name();
// Ovenbird's version.
const char* version();

}  // namespace ovenbird
