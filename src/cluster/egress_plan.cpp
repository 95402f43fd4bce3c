#include "cluster/egress_plan.hpp"

#include "base/containers.hpp"

namespace ovenbird::cluster {
namespace {

using network::EgressIp;
using network::Node;

bool is_host_in(const Subnet& network, const IpAddress& address) {
  if (!network.contains(address)) return false;
  if (network.size() <= 2) return true;
  const bool is_broadcast =
      address.family() == Family::v4 && address == network.at(network.size() - 1).address;
  return address != network.network().address && !is_broadcast;
}

bool is_on_network_of(const Node& node, const IpAddress& address) {
  return std::ranges::any_of(node.networks,
                             [&](const Subnet& network) { return is_host_in(network, address); });
}

bool has_failed(const Node& node, ProbeState reach, const IpAddress& address) {
  return reach == ProbeState::down || any_contains(node.unreachable_networks, address);
}

class Planner {
 public:
  explicit Planner(const EgressInputs& inputs) : in_(inputs), in_use_(inputs.releasing) {}

  std::vector<EgressDecision> run() {
    for (const auto& [key, node] : in_.nodes) {
      for (const IpAddress& address : node.addresses) nodes_by_address_[address] = &node;
      if (node.egress_assignable) assignable_.push_back(&node);
    }
    auto decisions = transformed(in_.objects, [](const auto& each) { return EgressDecision{&each.second}; });
    std::ranges::stable_sort(decisions, {}, [](const EgressDecision& each) { return each.object->created; });
    for (const EgressDecision& each : decisions) note_status(*each.object);

    auto homeless = transformed(decisions, [&](auto& each) { return keep(each, usable_addresses(each)); });
    for (std::size_t i = 0; i < decisions.size(); ++i) place(decisions[i], std::move(homeless[i]));
    return decisions;
  }

 private:
  // Of two that claim an address, it belongs to the one that has it, or else to the older.
  void note_status(const EgressIp& object) {
    for (const EgressIp::Item& item : object.items) {
      const Node* node = lookup(in_.nodes, kube::Key{.name = item.node});
      if (node == nullptr || in_.reach(*node) != ProbeState::down) in_use_.insert(item.address);
      const auto is_it = [&](const std::string& text) { return IpAddress::parse(text) == item.address; };
      if (std::ranges::any_of(object.addresses, is_it)) owners_.try_emplace(item.address, &object);
    }
  }

  std::vector<IpAddress> usable_addresses(EgressDecision& decision) {
    std::vector<IpAddress> usable;
    for (const std::string& text : decision.object->addresses) {
      const auto address = IpAddress::parse(text);
      if (!address) {
        decision.problems.push_back({"InvalidEgressIP", fmt::format("{} is not an IP address", quote(text))});
      } else if (!in_.plan.has(address->family())) {
        decision.problems.push_back(
            {"InvalidEgressIP",
             fmt::format("{} is {}, which pods do not have", *address, family_name(address->family())),
             address});
      } else if (const auto* node = lookup(nodes_by_address_, *address)) {
        decision.problems.push_back(
            {"EgressIPConflict", fmt::format("{} is an address of the node {}", *address, (*node)->key.name),
             address});
      } else if (const EgressIp* owner = owners_.try_emplace(*address, decision.object).first->second;
                 owner != decision.object) {
        decision.problems.push_back(
            {"EgressIPConflict",
             fmt::format("{} is already claimed by the EgressIP {}", *address, owner->key.name), address});
      } else if (contains(usable, *address)) {
        decision.problems.push_back(
            {"EgressIPConflict", fmt::format("{} is listed twice", *address), address});
      } else {
        usable.push_back(*address);
      }
    }
    return usable;
  }

  // Returns the addresses that are left.
  std::vector<IpAddress> keep(EgressDecision& decision, std::vector<IpAddress> addresses) {
    for (const EgressIp::Item& item : decision.object->items) {
      const Node* node = lookup(in_.nodes, kube::Key{.name = item.node});
      const bool can_stay =
          node != nullptr && node->egress_assignable && (node->ready || node->awaits_agent) &&
          (!has_failed(*node, in_.reach(*node), item.address) ||
           (in_.reach(*node) == ProbeState::down && in_.gets_more_time(*decision.object, *node))) &&
          is_on_network_of(*node, item.address);
      if (can_stay && !has_one(decision, *node) && std::erase(addresses, item.address) > 0)
        give(decision, *node, item.address);
    }
    return addresses;
  }

  void place(EgressDecision& decision, std::vector<IpAddress> addresses) {
    std::erase_if(addresses, [&](const IpAddress& address) { return in_use_.contains(address); });
    while (!addresses.empty()) {
      // First a family that has no address yet, whose traffic is being dropped. Then the address with the
      // fewest eligible nodes.
      const auto next = std::ranges::min_element(addresses, {}, [&](const IpAddress& address) {
        const auto is_kin = [&](const EgressIp::Item& item) {
          return item.address.family() == address.family();
        };
        return std::pair(std::ranges::any_of(decision.items, is_kin), candidates(decision, address).size());
      });
      const IpAddress address = *next;
      addresses.erase(next);
      const std::vector<const Node*> nodes = candidates(decision, address);
      // Wait for every node's first probe, or the quickest would get all addresses.
      if (std::ranges::any_of(nodes,
                              [&](const Node* node) { return in_.reach(*node) == ProbeState::unknown; }))
        continue;
      if (nodes.empty()) {
        decision.problems.push_back(
            {"NoMatchingNodeFound",
             fmt::format("no node can hold {}: {}", address, why_not(decision, address)), address});
      } else {
        give(decision, **std::ranges::min_element(nodes, {}, [&](const Node* node) { return load_[node]; }),
             address);
      }
    }
    std::ranges::sort(decision.items);
  }

  std::vector<const Node*> candidates(const EgressDecision& decision, const IpAddress& address) const {
    return filtered(assignable_, [&](const Node* node) {
      return node->ready && !has_failed(*node, in_.reach(*node), address) &&
             is_on_network_of(*node, address) && !has_one(decision, *node);
    });
  }

  std::string why_not(const EgressDecision& decision, const IpAddress& address) const {
    if (assignable_.empty()) return "none has the label k8s.ovn.org/egress-assignable";
    std::vector<std::string> reasons;
    for (const Node* node : assignable_) {
      if (!is_on_network_of(*node, address) || reasons.size() == 5) continue;
      reasons.push_back(fmt::format("{} {}", node->key.name,
                                    has_one(decision, *node)
                                        ? "has another address of this object"
                                        : why_ineligible(*node, in_.reach(*node), address)));
    }
    return reasons.empty() ? "it is on the network of no node with the label k8s.ovn.org/egress-assignable"
                           : join(reasons, ", ");
  }

  static bool has_one(const EgressDecision& decision, const Node& node) {
    return contains(decision.items, node.key.name, &EgressIp::Item::node);
  }

  void give(EgressDecision& decision, const Node& node, const IpAddress& address) {
    decision.items.push_back({node.key.name, address});
    ++load_[&node];
  }

  const EgressInputs& in_;
  std::set<IpAddress> in_use_;
  std::vector<const Node*> assignable_;
  std::map<IpAddress, const Node*> nodes_by_address_;
  std::map<IpAddress, const EgressIp*> owners_;
  std::map<const Node*, int> load_;
};

}  // namespace

const char* why_ineligible(const Node& node, ProbeState reach, const IpAddress& address) {
  if (!node.egress_assignable) return "has lost the label k8s.ovn.org/egress-assignable";
  if (!node.ready) return "is not ready";
  if (reach == ProbeState::down) return "does not answer probes";
  if (contains(node.unreachable_networks, Subnet::everything(address.family())))
    return "has no working Open vSwitch";
  if (any_contains(node.unreachable_networks, address)) return "has no carrier on that network";
  return "is not on that network";
}

std::vector<EgressDecision> plan_egress(const EgressInputs& inputs) { return Planner(inputs).run(); }

std::vector<EgressDecision> plan_among_ready(const network::AddressPlan& plan,
                                             const std::map<kube::Key, Node>& nodes,
                                             const std::map<kube::Key, EgressIp>& objects) {
  return plan_egress({plan,
                      nodes,
                      objects,
                      [](const Node&) { return ProbeState::up; },
                      {},
                      [](const EgressIp&, const Node&) { return false; }});
}

}  // namespace ovenbird::cluster
