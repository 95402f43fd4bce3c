#pragma once

#include <string>
#include <vector>

#include "network/model/attachment.hpp"

namespace ovenbird::node {

// One JSON file for each sandbox. The folder belongs under /run: it must outlive the agent, but not the boot.
class SandboxFiles {
 public:
  explicit SandboxFiles(std::string folder);

  // A file that cannot be read is logged and left where it is.
  std::vector<network::Sandbox> load() const;
  void save(const network::Sandbox& sandbox) const;
  void remove(const std::string& veth) const;

 private:
  std::string path_of(const std::string& veth) const { return folder_ + "/" + veth + ".json"; }

  std::string folder_;
};

}  // namespace ovenbird::node
