#pragma once

#include "base/digest.hpp"
#include "base/error.hpp"
#include "host/pod_link.hpp"
#include "kube/node_label.hpp"
#include "network/api/views.hpp"

// A PodInterface stands for one item of a pod's annotation. The pod's agent creates it, and deletes it once
// the interface is gone. The cluster manager, or for a Neutron network the Neutron operator, fills in its
// status. It is the only record of what the pod has been given, since tenants can write a pod's annotations.
namespace ovenbird::network {

inline constexpr kube::Resource kPodInterfaces{"ovenbird.io/v1alpha1", "podinterfaces", "PodInterface"};
inline constexpr kube::Resource kAttachmentDefinitions{"k8s.cni.cncf.io/v1", "network-attachment-definitions",
                                                       "NetworkAttachmentDefinition"};
inline constexpr kube::Resource kUserNetworks{"k8s.ovn.org/v1", "userdefinednetworks", "UserDefinedNetwork"};
inline constexpr kube::Resource kClusterUserNetworks{"k8s.ovn.org/v1", "clusteruserdefinednetworks",
                                                     "ClusterUserDefinedNetwork"};
inline constexpr kube::Resource kNeutronNetworks{"ovenbird.io/v1alpha1", "neutronnetworks", "NeutronNetwork"};
inline constexpr kube::Resource kIpamClaims{"k8s.cni.cncf.io/v1alpha1", "ipamclaims", "IPAMClaim"};
// How often a program asks for one of these kinds while the cluster lacks it.
inline constexpr std::chrono::seconds kNetworkAbsenceInterval{5};

// The network's key, or kNeutronLabelValue for one that is left to the Neutron operator.
inline constexpr const char* kNetworkLabel = "ovenbird.io/network";
inline constexpr const char* kNeutronLabelValue = "neutron";

// Of pods' ports in Neutron, which would tell Nova of one that began with "compute:".
inline constexpr const char* kPodDeviceOwner = "ovenbird:pod";

enum class NetworkTopology : std::uint8_t { layer3, layer2, localnet, neutron };
std::string_view topology_name(NetworkTopology topology);
NetworkTopology parse_topology(std::string_view name);

// What all interfaces on a secondary network have to agree on.
struct SecondaryNetwork {
  // Unique in the cluster, and safe in labels and in OVN's names.
  Symbol key;
  Symbol name;  // As its definition has it.
  NetworkTopology topology = NetworkTopology::layer2;
  // One for each family, or none without IPAM. Only in layer3 is a node's length set.
  std::vector<ClusterSubnet> subnets;
  Symbol physical_network;
  int vlan = 0;
  // From 1 to kLastNetworkId, while it has an interface.
  int id = 0;

  bool operator==(const SecondaryNetwork&) const = default;
};

struct InterfaceGrant {
  SecondaryNetwork network;
  PodAddresses assigned;
  int mtu = 0;         // 0 for the node's default.
  int tunnel_key = 0;  // Of its port, in layer2.
  std::vector<host::PodLink::Path> routes;
  std::vector<IpAddress> gateways;
  std::string neutron_port;

  static InterfaceGrant from(const json::object& status);
  // The status that says so, as a merge patch.
  json::object to_json() const;

  bool operator==(const InterfaceGrant&) const = default;
};

// Why a pod cannot have an interface. `reason` is for its Event.
class InterfaceRefusal : public Error {
 public:
  template <class... Args>
  InterfaceRefusal(const char* its_reason, fmt::format_string<Args...> format, Args&&... args)
      : Error(fmt::format(format, std::forward<Args>(args)...)), reason(its_reason) {}

  json::object to_json() const { return {{"reason", reason}, {"message", what()}}; }

  const char* reason;
};

struct PodInterface {
  kube::Key key;
  std::string uid;
  std::string resource_version;
  bool is_ending = false;
  Symbol network_label;
  // The last leader of the cluster manager that has found it unanswered.
  Symbol leader;

  Symbol node;
  kube::Key pod;
  std::string pod_uid;  // As Pod::runtime_uid.
  InterfaceRequest request;

  std::optional<InterfaceGrant> grant;
  // Its definition is for another CNI plugin.
  bool is_foreign = false;
  // Why it has no grant.
  Symbol reason, message;

  // What a node asks for. The name follows from the rest.
  static PodInterface wanted(const std::string& node, const Pod& pod, const InterfaceRequest& request);
  json::object to_json() const;

  static PodInterface from(const json::object& object);
  static PodInterface read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kPodInterfaces, key, uid}; }

  bool is_on_neutron() const { return network_label.view() == kNeutronLabelValue; }
  // Whether its network is in the nodes' own zones.
  bool is_in_zone() const { return grant && grant->network.topology != NetworkTopology::neutron; }
  // Of its logical switch port: namespace_pod_suffix, or Neutron's id.
  std::string port_name() const;

  bool operator==(const PodInterface&) const = default;
};

inline constexpr const char* kLeaderAnnotation = "ovenbird.io/leader";

}  // namespace ovenbird::network
