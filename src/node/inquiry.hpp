#pragma once

#include "base/digest.hpp"
#include "kube/object.hpp"

// How a command reaches a node's agent: through the API server, so that RBAC decides who may.
namespace ovenbird::node {

inline constexpr kube::Resource kInquiries{"ovenbird.io/v1alpha1", "inquiries", "Inquiry"};
inline constexpr const char* kInquiryLabel = "ovenbird.io/node-hash";

// A node's name may be too long for a label.
inline std::string inquiry_label(std::string_view node_name) { return sha256_hex(node_name).substr(0, 32); }

}  // namespace ovenbird::node
