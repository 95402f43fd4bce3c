#pragma once

#include <string>

#include "base/digest.hpp"

// The label of Ovenbird's own objects that are for one node.
namespace ovenbird::kube {

inline constexpr const char* kNodeLabel = "ovenbird.io/node-hash";

// A node's name may be too long for a label.
inline std::string node_label(std::string_view node_name) { return sha256_hex(node_name).substr(0, 32); }
inline std::string node_selector(std::string_view node_name) {
  return kNodeLabel + ("=" + node_label(node_name));
}

}  // namespace ovenbird::kube
