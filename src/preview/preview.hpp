#pragma once

#include "inspect/session.hpp"

namespace ovenbird::preview {

struct Options {
  std::vector<std::string> files;
  bool deletes = false;
  bool fails_on_break = false;
  // How far back a connection or a drop counts as recent.
  std::chrono::seconds since{};
};

// Returns the exit status.
int run(const inspect::CommonOptions& common, const Options& options);

}  // namespace ovenbird::preview
