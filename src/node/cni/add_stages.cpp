#include "node/cni/add_stages.hpp"

#include "network/gateway/gateway.hpp"
#include "network/model/ovn_tables.hpp"
#include "network/pods/pod_ports.hpp"
#include "network/secondary/multi_network_policies.hpp"
#include "network/secondary/secondary_networks.hpp"

namespace ovenbird::node {

std::string AddStages::address(const kube::Key& key, const std::string& uid) const {
  if (const std::string reason = not_ready_(); !reason.empty()) return "node: " + reason;
  const network::Pod* pod = zone_.pods.peek(key);
  if (pod == nullptr) return fmt::format("pod: the API server shows no pod {} on this node", key.str());
  if (!uid.empty() && pod->runtime_uid != uid)
    return fmt::format("pod: the API server shows {} with another UID than {}", key.str(), uid);
  if (!pod->needs_port) return fmt::format("pod: {} has finished, or is on the host's network", key.str());
  const network::PodAllocation* allocation = zone_.allocations.peek(network::Attachment::primary(key));
  if (allocation == nullptr || allocation->pod_uid != pod->runtime_uid)
    return "address: the node's subnet has no free address";
  if (const std::string cause = reconciler_.policy_watch_lag(key); !cause.empty()) return "policy: " + cause;
  if (zone_.namespaces.peek({.name = key.name_space.str()}) == nullptr)
    return "policy: the API server shows no namespace " + key.name_space.str();
  return {};
}

std::string AddStages::networks(const network::Pod& pod, bool needs_grants) const {
  for (const network::InterfaceRequest& request : pod.interfaces) {
    const kube::Key key = network::PodInterface::wanted(zone_.config.name, pod, request).key;
    const network::PodInterface* present = zone_.interfaces.local.peek(key);
    if (present != nullptr && !present->is_ending) {
      if (std::string cause = needs_grants ? network(*present) : ""; !cause.empty()) return cause;
      continue;
    }
    const std::string cause = reconciler_.writer().error(key.name);
    return fmt::format("network: {} has no PodInterface yet{}{}", request.interface,
                       cause.empty() ? "" : ": ", cause);
  }
  return {};
}

std::string AddStages::network(const network::PodInterface& interface) const {
  const auto because = [&](std::string_view cause) {
    return fmt::format("network: {}: {}", interface.request.interface, cause);
  };
  const auto has_bridge = [this](const std::string& name) {
    return reconciler_.vswitch().replica().find(network::ovs::kBridge, name) != nullptr;
  };
  if (interface.is_foreign) return {};
  if (!interface.grant || !interface.message.empty()) {
    return because(!interface.message.empty()  ? interface.message.view()
                   : interface.is_on_neutron() ? "the Neutron operator has not made its port yet"
                                               : "the cluster manager has not given it addresses yet");
  }
  if (!interface.is_in_zone())
    return has_bridge(network::kGuestBridge) ? "" : because("this node has no bridge of an OVNChassis");

  network::Inputs untracked;
  const network::SecondaryNetwork& shape = interface.grant->network;
  if (const std::string cause = zone_.feature<network::SecondaryNetworks>().bridge_problem(untracked, shape);
      !cause.empty())
    return because(cause);
  if (const std::string bridge = zone_.ovs.peek()->bridge_for(shape.physical_network.view());
      !bridge.empty() && !has_bridge(bridge))
    return because("this node has no bridge " + bridge);
  for (const network::PhysicalNetwork& each : zone_.ovs.peek()->physical_networks) {
    const ovsdb::Row* nic = reconciler_.vswitch().replica().find(network::ovs::kInterface, each.nic);
    if (each.name == shape.physical_network.view() && nic != nullptr && (*nic)["ofport"].integer() <= 0)
      return because(fmt::format("Open vSwitch has not taken {}: {}", each.nic, (*nic)["error"].text()));
  }
  if (const std::string cause = reconciler_.secondary_watch_error(); !cause.empty()) return because(cause);
  if (zone_.interfaces.on_networks.peek(interface.key) == nullptr ||
      !zone_.feature<network::MultiNetworkPolicies>().is_listed())
    return because("the network's other pods and its policies have not been read yet");
  return {};
}

std::string AddStages::name(std::int64_t reuse) const {
  if (reconciler_.name_reuse().passed(reuse)) return {};
  const std::string* refusal = reconciler_.vswitch().refusal(network::kUplinkOwner.name({}));
  const std::string cause =
      refusal != nullptr ? "the uplink is refused: " + *refusal : reconciler_.vswitch().last_error();
  return "vswitch: " + (cause.empty() ? "ovs-vswitchd has not caught up with its database" : cause);
}

const network::PodInterface* AddStages::interface_of(const network::Sandbox& sandbox) const {
  network::Inputs untracked;
  for (const auto* each :
       zone_.interfaces.of_pod(untracked, sandbox.attachment.pod, sandbox.allocation.pod_uid)) {
    if (each->grant && each->port_name() == sandbox.port) return each;
  }
  return nullptr;
}

std::string AddStages::port(const network::Sandbox& sandbox) const {
  const auto awaiting = [&](const ovsdb::Database& database, const std::string& owner) -> std::string {
    const std::string* refusal = database.refusal(owner);
    return refusal != nullptr ? "the port is refused: " + *refusal : database.last_error();
  };
  const network::PodInterface* secondary = interface_of(sandbox);
  if (secondary == nullptr && !sandbox.attachment.is_primary())
    return fmt::format("network: the PodInterface of {} is gone", sandbox.interface);
  const std::string owner = network::kPodOwner.name(sandbox.attachment.pod);
  if (const std::string cause =
          awaiting(reconciler_.northbound(),
                   secondary != nullptr ? network::kInterfaceOwner.name(secondary->key) : owner);
      !cause.empty())
    return "northbound: " + cause;
  if (const std::string cause = awaiting(reconciler_.vswitch(), owner); !cause.empty())
    return "vswitch: " + cause;

  const ovsdb::Replica& vswitch = reconciler_.vswitch().replica();
  const ovsdb::Row* interface = vswitch.find(network::sandbox_interface(sandbox));
  if (interface == nullptr) return fmt::format("vswitch: {} is not in {}", sandbox.veth, sandbox.bridge());
  if ((*interface)["ofport"].integer() <= 0)
    return fmt::format("vswitch: ovs-vswitchd has not opened {} {}", sandbox.veth,
                       (*interface)["error"].text());
  if (!network::is_installed(interface)) {
    return fmt::format("binding: {}ovn-controller has not bound the port {}; see that it and ovn-northd run",
                       sandbox.is_on_neutron() ? "the OVNChassis's " : "", sandbox.port_name());
  }
  if (secondary == nullptr || secondary->grant->network.topology != network::NetworkTopology::localnet)
    return {};
  const ovsdb::Row* patch =
      vswitch.find(network::ovs::kInterface, localnet_patch_name(secondary->grant->network));
  return patch != nullptr && (*patch)["ofport"].integer() > 0
             ? ""
             : "binding: ovn-controller has not joined br-int to the physical network's bridge";
}

std::string AddStages::policy(const kube::Key& pod, std::int64_t barrier) const {
  if (barrier == 0) return {};
  const network::PodRequirements requirements = zone_.requirements(pod);
  for (const std::string& owner : requirements.owners) {
    if (const std::string* refusal = reconciler_.northbound().refusal(owner))
      return fmt::format("policy: the rows of {} are refused: {}", owner, *refusal);
  }
  if (!domain_names_.covers(pod)) return "policy: Open vSwitch does not pass the pod's DNS answers on yet";
  return reconciler_.barrier().passed(barrier) ? ""
                                               : "policy: ovn-controller has not installed the pod's rules";
}

}  // namespace ovenbird::node
