#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/ip.hpp"

// A pod's veth pair. These calls block and enter the pod's namespace, so they belong on the pool's threads.
namespace ovenbird::host {

struct PodLink {
  struct Path {
    Subnet destination;
    IpAddress gateway;  // Unspecified for a destination on the link.
    std::uint32_t metric = 0;

    bool operator==(const Path&) const = default;
  };

  std::string host_name;
  std::string pod_name;
  Mac mac;
  int mtu = 0;
  std::vector<Subnet> addresses;
  std::vector<Path> routes;
  // For packets from one of its addresses, ahead of the pod's other routes.
  std::vector<Path> source_routes;
  // Those of its addresses whose subnet gets no route in the main table.
  std::vector<Subnet> unrouted;
  // The user-space datapath reads frames before an offloaded checksum has been filled in.
  bool software_checksums = false;
  // Sets tcp_mtu_probing, for paths that lose large packets without an ICMP error.
  bool probes_path_mtu = false;
};

// An Error unless the descriptor is a network namespace other than the host's.
void check_pod_namespace(const Fd& pod_namespace);

bool has_link(const Fd& pod_namespace, const std::string& name);

// After an Error the caller removes the host's end, and with it the pair.
void create_pod_link(const Fd& pod_namespace, const PodLink& link);

// An Error that says what differs.
void verify_pod_link(const Fd& pod_namespace, const PodLink& link);

// Of a link in the calling thread's namespace.
void turn_off_checksum_offload(const std::string& name);

}  // namespace ovenbird::host
