#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/interned.hpp"
#include "base/transport.hpp"
#include "kube/object.hpp"
#include "kube/selector.hpp"
#include "network/api/acl_logging.hpp"
#include "network/api/interface_request.hpp"
#include "network/model/local_node.hpp"

// The fields of Kubernetes objects that we use. A value that makes no sense is left out and noted in
// `problem`.
namespace ovenbird::network {

struct Node {
  kube::Key key;
  std::string uid;
  std::string created;
  Symbol topology_zone;
  bool egress_assignable = false;
  bool ready = false;
  // The kubelet runs and lacks only its network plugin, as it may while the agent restarts.
  bool awaits_agent = false;
  // A cloud's controller or an earlier network plugin has set the condition NetworkUnavailable.
  bool network_unavailable = false;
  // It is being deleted, or the cluster autoscaler has said that it will be.
  bool is_leaving = false;
  // From its status and its agent. Sorted.
  std::vector<IpAddress> addresses;
  std::vector<IpAddress> external_addresses;
  kube::Labels labels;
  // The kubelet's maxPods.
  std::size_t pod_capacity = 110;

  // Written by the cluster manager.
  NodeAllocation allocation;
  std::string problem;

  // Written by the node's own agent.
  std::string chassis;
  std::vector<IpAddress> encap_ips;
  std::vector<Subnet> networks;
  // It cannot hold an egress IP in these now.
  std::vector<Subnet> unreachable_networks;
  // As the annotation has them.
  Symbol policy_failures;
  std::size_t agent_annotations_digest = 0;
  std::string boot_id;
  // The annotations node-subnets and l3-gateway-config, only if they have entries for other networks.
  std::string shared_subnets, shared_gateways;

  static Node read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kube::kNodes, key, uid}; }
  bool operator==(const Node&) const = default;
};

struct Namespace {
  kube::Key key;
  kube::Labels labels;
  AclLogging logging;
  bool has_multicast = false;
  // It is labelled for a primary network of its own, so its pods must not join the default one.
  bool wants_primary_network = false;
  Symbol problem;
  // Here and in other views: the names of OVN-Kubernetes's annotations and labels that have no effect.
  Symbol ignored;
  // Only where there is something to report.
  Symbol uid;

  static Namespace read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kube::kNamespaces, key, uid.str()}; }
  bool operator==(const Namespace&) const = default;
};

// A set of pods: those of one namespace, or else of the namespaces that a selector picks.
struct PodSelection {
  Symbol name_space;
  kube::Selector namespaces;
  kube::Selector pods;
  // Even if it picks the host-network namespace, which otherwise stands for the nodes.
  bool only_pods = false;

  // `labels` is null for a namespace that is not known.
  bool has_namespace(const Symbol& name, const kube::Labels* labels) const {
    return name_space.empty() ? labels != nullptr && namespaces.matches(*labels) : name_space == name;
  }
  auto operator<=>(const PodSelection&) const = default;
};

struct PodAddresses {
  Mac mac;
  std::vector<Subnet> addresses;

  bool operator==(const PodAddresses&) const = default;
};

struct HostPort {
  Protocol protocol = Protocol::tcp;
  std::optional<IpAddress> host_ip;
  std::uint16_t host_port = 0;
  std::uint16_t container_port = 0;

  bool operator==(const HostPort&) const = default;
};

struct NamedPort {
  Symbol name;
  Protocol protocol = Protocol::tcp;
  std::uint16_t number = 0;

  auto operator<=>(const NamedPort&) const = default;
  friend std::size_t hash_value(const NamedPort& port) { return hash_value(port.name) + port.number; }
};

// A pod's labels and named ports.
struct PodTraits {
  kube::Labels labels;
  std::vector<NamedPort> ports;

  // Containers may each use the same name. Sorted.
  std::vector<std::uint16_t> ports_named(const Symbol& name, Protocol protocol) const;
  auto operator<=>(const PodTraits&) const = default;
  friend std::size_t hash_value(const PodTraits& traits) {
    return boost::hash_value(std::tie(traits.labels, traits.ports));
  }
};

// In kbit/s, or 0 for no limit.
struct Bandwidth {
  std::int64_t ingress = 0;
  std::int64_t egress = 0;
  std::string problem;

  bool operator==(const Bandwidth&) const = default;
};

// A pod of this node.
struct Pod {
  kube::Key key;
  std::string uid;
  // The UID that the kubelet gives CNI. For a static pod it is not that of its mirror in the API.
  std::string runtime_uid;
  Symbol node;
  // Neither on the host's network nor finished.
  bool needs_port = true;
  // From the annotation pod-networks: the addresses by network, and the text that a write has to keep.
  std::map<std::string, PodAddresses> annotated;
  std::string pod_networks;
  // From the annotation networks, or else why that is malformed. And the text of network-status.
  std::vector<InterfaceRequest> interfaces;
  std::string interfaces_problem;
  std::string network_status;
  std::vector<HostPort> host_ports;
  PodTraits traits;
  Symbol workload;  // As workload_of() gives it.
  std::string problem;
  Bandwidth bandwidth;
  Symbol ignored;

  static Pod read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kube::kPods, key, uid}; }
  bool operator==(const Pod&) const = default;
};

// A running pod of another node's pod network.
struct RemotePod {
  kube::Key key;
  PodTraits traits;
  // From its annotation until its status has some, so that they are known before it starts.
  std::vector<IpAddress> addresses;
  bool is_only_annotated = false;
  Symbol node;
  Symbol workload;

  static RemotePod read(JsonValue object, kube::Head& head);
  bool operator==(const RemotePod&) const = default;
};

struct ServicePort {
  Symbol name;
  Protocol protocol = Protocol::tcp;
  std::uint16_t port = 0;
  std::uint16_t node_port = 0;

  bool operator==(const ServicePort&) const = default;
};

struct Service {
  kube::Key key;
  std::string uid;
  // None for headless and ExternalName Services.
  std::vector<IpAddress> cluster_ips;
  std::vector<IpAddress> external_ips;
  // Without those whose ipMode is Proxy.
  std::vector<IpAddress> load_balancer_ips;
  std::optional<std::vector<Subnet>> source_ranges;
  std::vector<ServicePort> ports;
  bool external_policy_local = false;
  bool internal_policy_local = false;
  std::uint16_t health_check_port = 0;
  int affinity_seconds = 0;
  std::string problem;
  Symbol created;
  Symbol ignored;

  static Service read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kube::kServices, key, uid}; }
  bool operator==(const Service&) const = default;
};

struct ServiceCidr {
  kube::Key key;
  std::vector<Subnet> ranges;

  static ServiceCidr read(JsonValue object, kube::Head& head);
  bool operator==(const ServiceCidr&) const = default;
};

struct Endpoint {
  IpAddress address;
  bool ready = true;
  bool serving = true;
  bool terminating = false;
  Symbol node;
  Interned<std::vector<Symbol>> for_zones;
  Interned<std::vector<Symbol>> for_nodes;

  bool operator==(const Endpoint&) const = default;
};

struct EndpointSlice {
  kube::Key key;
  std::string service;
  std::vector<ServicePort> ports;
  std::vector<Endpoint> endpoints;

  static EndpointSlice read(JsonValue object, kube::Head& head);
  // A slice has one family, and an empty one counts for none.
  bool is_of(Family family) const {
    return !endpoints.empty() && endpoints.front().address.family() == family;
  }
  kube::Key service_key() const { return {key.name_space, service}; }
  bool operator==(const EndpointSlice&) const = default;
};

}  // namespace ovenbird::network
