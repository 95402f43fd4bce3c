#include "cluster/allocator.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "base/containers.hpp"

namespace ovenbird::cluster {
namespace {

using network::Node;
using network::NodeAllocation;

constexpr std::size_t kRememberedNodes = 1024;
// No cluster has more nodes than 2^15, so a larger range is never searched to its end.
constexpr int kMaxBlockBits = 20;

bool same_set(std::vector<Subnet> a, std::vector<Subnet> b) {
  std::ranges::sort(a);
  std::ranges::sort(b);
  return a == b;
}

}  // namespace

std::vector<Allocator::Decision> Allocator::assign(std::vector<const Node*> nodes) {
  std::ranges::sort(nodes, {}, [](const Node* node) { return std::tie(node->created, node->key.name); });
  std::vector<Decision> decisions;
  decisions.reserve(nodes.size());
  for (const Node* node : nodes) adopt(decisions.emplace_back(Decision{node}));
  for (Decision& decision : decisions) complete(decision);
  return decisions;
}

void Allocator::adopt(Decision& decision) {
  const Node& node = *decision.node;
  NodeAllocation& held = holdings_[node.key.name];
  const NodeAllocation before = std::exchange(held, {});
  unclaim(before);
  claim_missing(held, node.allocation);
  // The event may be older than our own write.
  claim_missing(held, before);
}

void Allocator::complete(Decision& decision) {
  const Node& node = *decision.node;
  const auto tell = [&](const char* reason, std::string message) {
    decision.reason = reason;
    decision.message = std::move(message);
  };
  // Pods may be running on what such a node has, so it is left for a person to look at.
  if (!node.problem.empty()) return tell("MalformedAnnotation", node.problem + "; correct or remove it");
  if (node.allocation.id > plan_.last_node_id()) {
    return tell("InvalidAllocation",
                fmt::format("its id {} does not fit in the join and transit subnets", node.allocation.id));
  }
  for (const Subnet& subnet : node.allocation.subnets) {
    if (plan_.has(subnet.family()) && !plan_.is_node_subnet(subnet)) {
      return tell(
          "InvalidAllocation",
          fmt::format(
              "its subnet {} is not a part of --cluster-subnets; remove the annotation k8s.ovn.org/node-subnets to give it one",
              subnet));
    }
  }

  NodeAllocation& held = holdings_[node.key.name];
  const NodeAllocation adopted = held;
  for (const auto& [name, earlier] : released_ | std::views::reverse) {
    if (name == node.key.name) claim_missing(held, earlier);
  }
  if (std::string lack = claim_the_rest(held); !lack.empty()) {
    // A node that cannot get everything releases the part that it got, which another may need.
    unclaim(std::exchange(held, {}));
    claim_missing(held, adopted);
    decision.is_waiting = true;
    return tell("AddressesExhausted", std::move(lack));
  }

  NodeAllocation result = held;
  for (const Subnet& subnet : node.allocation.subnets) {
    if (!plan_.has(subnet.family())) {
      result.subnets.push_back(subnet);
    } else if (!contains(held.subnets, subnet)) {
      tell("AllocationConflict", fmt::format("another node has its subnet {}; it gets {}", subnet,
                                             *first_of(held.subnets, subnet.family())));
    }
  }
  if (node.allocation.id != 0 && node.allocation.id != held.id && decision.reason.empty()) {
    tell("AllocationConflict",
         fmt::format("another node has its id {}; it gets {}", node.allocation.id, held.id));
  }
  const NodeAllocation& found = node.allocation;
  if (result.id != found.id || !same_set(result.subnets, found.subnets) ||
      !same_set(result.transit_addresses, found.transit_addresses)) {
    decision.to_write = std::move(result);
  }
}

// Returns which pool is exhausted, or nothing.
std::string Allocator::claim_the_rest(NodeAllocation& held) {
  if (held.id == 0) held.id = claim_free_id();
  if (held.id == 0)
    return fmt::format("all {} node ids are taken; widen the join and transit subnets", ids_.size());
  for (const Family family : plan_.families()) {
    if (first_of(held.subnets, family) == nullptr) {
      const auto subnet = claim_free_subnet(family);
      if (!subnet)
        return fmt::format(
            "the {} node subnets are exhausted; add a range to --cluster-subnets, or delete a Node",
            family_name(family));
      held.subnets.push_back(*subnet);
    }
    // Normally the address that follows from the id, unless another node was annotated with that.
    for (int step = 0; first_of(held.transit_addresses, family) == nullptr; ++step) {
      if (step == plan_.last_node_id()) return "the transit subnet is exhausted";
      const Subnet address = plan_.transit[family].at((held.id - 1 + step) % plan_.last_node_id() + 1);
      if (claim(Subnet::host(address.address))) held.transit_addresses.push_back(address);
    }
  }
  return {};
}

void Allocator::claim_missing(NodeAllocation& held, const NodeAllocation& wanted) {
  if (held.id == 0 && wanted.id != 0 && wanted.id <= plan_.last_node_id() && ids_.insert(wanted.id).second)
    held.id = wanted.id;
  for (const Subnet& written : wanted.subnets) {
    // One with host bits set is reported, but pods may be running in it.
    const Subnet subnet = written.network();
    if (first_of(held.subnets, subnet.family()) == nullptr && plan_.is_node_subnet(subnet) && claim(subnet)) {
      held.subnets.push_back(subnet);
    }
  }
  // A transit address goes with its id.
  if (wanted.id != 0 && wanted.id != held.id) return;
  for (const Subnet& address : wanted.transit_addresses) {
    if (plan_.has(address.family()) && first_of(held.transit_addresses, address.family()) == nullptr &&
        address.network() == plan_.transit[address.family()] && claim(Subnet::host(address.address))) {
      held.transit_addresses.push_back(address);
    }
  }
}

void Allocator::unclaim(const NodeAllocation& held) {
  ids_.erase(held.id);
  for (const Subnet& subnet : held.subnets) claimed_.erase(subnet);
  for (const Subnet& address : held.transit_addresses) claimed_.erase(Subnet::host(address.address));
}

bool Allocator::claim(const Subnet& subnet) {
  const auto next = claimed_.lower_bound(subnet);
  if (next != claimed_.end() && next->overlaps(subnet)) return false;
  if (next != claimed_.begin() && std::prev(next)->overlaps(subnet)) return false;
  claimed_.insert(next, subnet);
  return true;
}

std::optional<Subnet> Allocator::claim_free_subnet(Family family) {
  for (std::size_t i = 0; i < plan_.pod_network.subnets.size(); ++i) {
    const auto& [range, length] = plan_.pod_network.subnets[i];
    if (range.family() != family) continue;
    const std::uint64_t blocks = std::uint64_t{1} << std::min(length - range.length, kMaxBlockBits);
    for (std::uint64_t tries = 0; tries < blocks; ++tries) {
      const Subnet subnet{range.address.plus(cursors_[i]++ % blocks, address_bits(family) - length),
                          static_cast<std::uint8_t>(length)};
      if (claim(subnet)) return subnet;
    }
  }
  return std::nullopt;
}

int Allocator::claim_free_id() {
  const int last = plan_.last_node_id();
  for (int tries = network::kFirstNodeId; tries <= last; ++tries) {
    last_id_ = last_id_ < network::kFirstNodeId || last_id_ >= last ? network::kFirstNodeId : last_id_ + 1;
    if (ids_.insert(last_id_).second) return last_id_;
  }
  return 0;
}

void Allocator::release(const std::string& name) {
  auto gone = holdings_.extract(name);
  if (!gone) return;
  unclaim(gone.mapped());
  released_.emplace_back(name, std::move(gone.mapped()));
  if (released_.size() > kRememberedNodes) released_.pop_front();
}

}  // namespace ovenbird::cluster
