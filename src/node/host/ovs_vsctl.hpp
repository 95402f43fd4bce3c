#pragma once

#include <map>
#include <string>
#include <vector>

#include "node/options.hpp"

namespace ovenbird::node {

// ovs-vsctl, for what has to be done while the agent's own connection is not there. Every call blocks.
class OvsVsctl {
 public:
  explicit OvsVsctl(const Options& options) : socket_(options.ovs_run_dir + "/db.sock") {}

  // What it prints, trimmed.
  std::string run(std::vector<std::string> words) const;
  bool answers() const;
  // By name, whether an agent made the row.
  std::map<std::string, bool> rows(const char* table) const;

 private:
  std::string socket_;
};

}  // namespace ovenbird::node
