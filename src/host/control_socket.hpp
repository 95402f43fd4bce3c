#pragma once

#include <filesystem>
#include <string>

#include "base/files.hpp"
#include "base/text.hpp"

namespace ovenbird::host {

// The control socket of an Open vSwitch or OVN daemon. ovs-appctl cannot find it from another pid namespace.
inline std::string control_socket(const std::string& folder, const std::string& program) {
  const std::string stem = folder + "/" + program;
  if (!std::filesystem::exists(stem + ".pid")) return stem + ".ctl";
  return stem + "." + std::string(trim(read_file(stem + ".pid"))) + ".ctl";
}

}  // namespace ovenbird::host
