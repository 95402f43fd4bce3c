#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/transport.hpp"
#include "kube/config.hpp"
#include "network/model/config.hpp"

namespace ovenbird::node {

// What `ovenbird node` was asked for, before the host has been looked at.
struct Options {
  network::NodeConfig config;
  kube::ConfigSource kube;
  network::ProbeConfig probes;

  std::string gateway_interface;
  int gateway_vlan = 0;
  std::vector<IpAddress> next_hops;
  std::vector<IpAddress> node_ips;
  std::optional<IpAddress> encap_ip;
  std::optional<int> mtu;
  std::optional<int> pod_connection_limit;
  bool records_drops = true;
  bool records_allowed = false;

  std::string northbound = "unix:/run/ovn/ovnnb_db.sock";
  std::string ovs_run_dir = "/run/openvswitch";
  std::string run_dir = "/run/ovenbird";
  std::string cni_bin_dir = "/opt/cni/bin";
  std::string cni_conf_dir = "/etc/cni/net.d";
  std::chrono::seconds cni_timeout{30};
  std::optional<SocketAddress> metrics_address;
  std::optional<SocketAddress> healthz_address;
  // Where the host's /run and /etc are below, in a container.
  std::string host_root;

  std::string cni_socket() const { return run_dir + "/cni.sock"; }
  std::string uplink_record() const { return run_dir + "/uplink.json"; }
  std::string bridge_socket(const std::string& bridge) const { return ovs_run_dir + "/" + bridge + ".mgmt"; }
};

// Runs the node agent until SIGTERM. What it has set up stays, so that a restart disturbs nothing.
void run(const Options& options);

}  // namespace ovenbird::node
