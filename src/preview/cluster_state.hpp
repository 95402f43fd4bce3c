#pragma once

#include "inspect/session.hpp"
#include "network/api/cluster_policy.hpp"
#include "network/api/egress_firewall.hpp"
#include "network/api/egress_ip.hpp"

namespace ovenbird::preview {

// A pod of the pod network, or one that a new workload would start.
struct PodState {
  kube::Key key;
  Symbol node;
  Symbol workload;
  network::PodTraits traits;
  // With and without names.
  std::vector<network::NamedPort> declared;
  std::vector<IpAddress> addresses;
  bool is_on_host_network = false;

  static PodState read(JsonValue object, kube::Head& head);
};

// All that decides who may reach whom.
struct ClusterState {
  std::map<kube::Key, PodState> pods;
  std::map<kube::Key, network::Namespace> namespaces;
  std::map<kube::Key, network::Node> nodes;
  std::map<kube::Key, network::NetworkPolicy> policies;
  // By kind and name.
  std::map<kube::Key, network::ClusterPolicy> cluster_policies;
  std::map<kube::Key, network::EgressFirewall> firewalls;
  std::map<kube::Key, network::EgressIp> egress_ips;

  const kube::Labels* labels_of(const Symbol& name_space) const {
    const network::Namespace* found = lookup(namespaces, kube::Key{.name = name_space.str()});
    return found != nullptr ? &found->labels : nullptr;
  }
};

ClusterState read_cluster(inspect::Session& session);

// The agents' configuration.
struct Settings {
  network::NodeConfig config;
  std::vector<Subnet> service_ranges;

  // From a ClusterFlowReport. Without one, the defaults and what the Nodes tell.
  static Settings read(const inspect::Document& reported, const ClusterState& state);
};

// What nearly every pod needs: the cluster's DNS, or the API server.
struct Essential {
  std::string kind;
  std::string words;
  Protocol protocol = Protocol::tcp;
  std::vector<SocketAddress> servers;
};
std::vector<Essential> read_essentials(inspect::Session& session, const Settings& settings);

}  // namespace ovenbird::preview
