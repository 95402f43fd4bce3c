#pragma once

#include <string>

#include "network/api/pod_interface.hpp"

namespace ovenbird::network {

// One interface of a pod on a network.
struct Attachment {
  kube::Key pod;
  Symbol network;
  // Empty for the pod's primary interface, whose name only the container runtime knows.
  Symbol interface;

  static Attachment primary(const kube::Key& pod) { return {pod, kDefaultNetwork}; }
  bool is_primary() const { return interface.empty(); }
  // Of the primary interface's logical switch port.
  std::string port_name() const { return row_name(network.str(), pod.name_space.str() + "_" + pod.name); }

  auto operator<=>(const Attachment&) const = default;
};

inline const kube::Key& object_key(const Attachment& attachment) { return attachment.pod; }

struct PodAllocation {
  std::string pod_uid;  // As the container runtime gives it.
  PodAddresses assigned;

  bool operator==(const PodAllocation&) const = default;
};

// An attachment from its CNI ADD until its DEL.
struct Sandbox {
  std::string veth;
  std::string cni_network;  // The name in the CNI configuration.
  std::string container_id;
  std::string interface;
  Attachment attachment;
  PodAllocation allocation;
  // False before its veth pair is made and after it is gone. It keeps its addresses meanwhile.
  bool has_veth = true;
  // For a secondary interface, as PodInterface::port_name().
  std::string port;

  std::string port_name() const { return port.empty() ? attachment.port_name() : port; }
  bool is_on_neutron() const { return attachment.network.view() == kNeutronLabelValue; }
  const char* bridge() const { return is_on_neutron() ? kGuestBridge : "br-int"; }

  bool operator==(const Sandbox&) const = default;
};

}  // namespace ovenbird::network
