#include "network/model/ipam.hpp"

#include "base/text.hpp"

namespace ovenbird::network {
namespace {

// The last address is IPv4's broadcast.
Subnet last_pod_address(const Subnet& subnet) { return subnet.at(subnet.size() - 2); }

std::vector<Subnet> pod_subnets(const LocalNode& node) {
  return node.per_family([&](Family family) { return node.subnet(family); });
}

bool fits(const LocalNode& node, const PodAddresses& assigned) {
  return std::ranges::all_of(assigned.addresses, [&](const Subnet& address) {
    if (!node.plan().has(address.family())) return false;
    const Subnet& subnet = node.subnet(address.family());
    return address.network() == subnet && address >= subnet.at(kFirstPodOffset) &&
           (address.family() == Family::v6 || address <= last_pod_address(subnet));
  });
}

}  // namespace

Ipam::Ipam(Model& model) : model_(model) {
  model.allocations.observe(
      [this](const Attachment&, const PodAllocation* before, const PodAllocation* after) {
        count(before, -1);
        count(after, +1);
      });
  model.sandboxes.observe([this](const Attachment& attachment, const Sandbox* before, const Sandbox* after) {
    if (attachment.network != model_.config.plan.pod_network.name) return;
    if (before != nullptr) count(&before->allocation, -1);
    if (after != nullptr) count(&after->allocation, +1);
  });
  // Two stages, so that no address is given out before every pod that has one has claimed it.
  const auto keep = [this](const kube::Key& pod, Inputs& in) {
    keep_or_release({pod, model_.config.plan.pod_network.name}, in);
  };
  model.engine.add(Phase::derive, keep).for_each(model.pods).for_each(model.sandboxes);
  model.engine.add(Phase::derive, [this](const kube::Key&, Inputs& in) { allocate(in); });
}

std::uint64_t Ipam::free_in(const Subnet& subnet) const {
  const auto taken = std::distance(addresses_.lower_bound(subnet.at(kFirstPodOffset).address),
                                   addresses_.upper_bound(last_pod_address(subnet).address));
  return subnet.size() - 1 - kFirstPodOffset - taken;
}

void Ipam::count(const PodAllocation* allocation, int change) {
  if (allocation == nullptr) return;
  for (const Subnet& address : allocation->assigned.addresses) add_count(addresses_, address.address, change);
  add_count(macs_, allocation->assigned.mac, change);
}

// A pod has its sandbox's addresses, or else keeps the allocation that it has.
void Ipam::keep_or_release(const Attachment& attachment, Inputs& in) {
  const LocalNode& node = model_.node(in);
  const Pod* pod = model_.pods.find(in, attachment.pod);
  if (pod != nullptr && !pod->needs_port) pod = nullptr;
  const auto is_pods = [&](const PodAllocation& each) {
    return pod != nullptr && each.pod_uid == pod->runtime_uid;
  };
  const Sandbox* sandbox = model_.sandboxes.find(in, attachment);
  const PodAllocation* current = model_.allocations.peek(attachment);

  std::optional<PodAllocation> kept;
  if (sandbox != nullptr && (pod == nullptr || is_pods(sandbox->allocation)) &&
      fits(node, sandbox->allocation.assigned)) {
    kept = sandbox->allocation;
  } else if (current != nullptr && is_pods(*current) && fits(node, current->assigned)) {
    kept = *current;
  } else if (sandbox != nullptr && is_pods(sandbox->allocation)) {
    model_.sinks.warn(pod->reference(), "SubnetChanged",
                      fmt::format("its node no longer has the subnet of {}; recreate the pod",
                                  join(sandbox->allocation.assigned.addresses, " and ")));
  }
  unallocated_.set(attachment, pod != nullptr && !kept ? std::optional(true) : std::nullopt);
  model_.allocations.set(attachment, std::move(kept));
}

// First every pod gets the addresses in its annotation, and then the rest get free ones.
void Ipam::allocate(Inputs& in) {
  const LocalNode& node = model_.node(in);
  // A change to either may free an address.
  in.read_all(model_.allocations);
  in.read_all(model_.sandboxes);
  std::map<Attachment, PodAllocation> adopted;
  for (const auto& [attachment, ignored] : unallocated_.all(in)) {
    const Pod& pod = *model_.pods.find(in, attachment.pod);
    PodAllocation& allocation = adopted[attachment] = {pod.runtime_uid};
    if (!adopt(node, pod, allocation.assigned)) {
      model_.sinks.warn(
          pod.reference(), "AddressNotAdopted",
          fmt::format("its annotated address {} is taken, or not this node's to give; it gets another",
                      join(pod.annotated.at(node.network().name).addresses, " and ")));
    }
    count(&allocation, +1);
  }
  for (const auto& [attachment, partial] : adopted) {
    if (PodAllocation allocation = partial; complete(node, allocation.assigned)) {
      unallocated_.set(attachment, std::nullopt);
      model_.allocations.set(attachment, std::move(allocation));
    } else {
      model_.sinks.warn(
          model_.pods.peek(attachment.pod)->reference(), "NoAddressLeft",
          fmt::format("every address of its node's subnet {} is taken", join(pod_subnets(node), " or ")));
    }
    count(&partial, -1);
  }
}

// False when the annotation asks for an address that the pod cannot have.
bool Ipam::adopt(const LocalNode& node, const Pod& pod, PodAddresses& assigned) const {
  const PodAddresses* annotated = lookup(pod.annotated, node.network().name);
  if (annotated == nullptr) return true;
  const auto is_taken = [this](const Subnet& address) { return addresses_.contains(address.address); };
  if (!fits(node, *annotated) || std::ranges::any_of(annotated->addresses, is_taken)) return false;
  assigned = *annotated;
  // MACs that begin with 0a:58 derive from addresses, so a later pod or the router could need this one.
  const bool is_derived = assigned.mac.bytes[0] == 0x0a && assigned.mac.bytes[1] == 0x58;
  if (is_derived || macs_.contains(assigned.mac)) assigned.mac = {};
  return true;
}

bool Ipam::complete(const LocalNode& node, PodAddresses& assigned) {
  std::vector<Subnet> addresses;
  for (const Subnet& subnet : pod_subnets(node)) {
    const Subnet* adopted = first_of(assigned.addresses, subnet.family());
    const auto address = adopted != nullptr ? *adopted : next_free(subnet);
    if (!address) return false;
    addresses.push_back(*address);
  }
  assigned.addresses = std::move(addresses);
  if (assigned.mac == Mac{}) assigned.mac = mac_for(assigned.addresses);
  return true;
}

std::optional<Subnet> Ipam::next_free(const Subnet& subnet) {
  Subnet& last = last_given_[subnet.family()];
  for (std::size_t tries = 0; tries <= addresses_.size(); ++tries) {
    const bool wraps = last.network() != subnet || last >= last_pod_address(subnet);
    last = wraps ? subnet.at(kFirstPodOffset) : Subnet{last.address.plus(1), subnet.length};
    if (!addresses_.contains(last.address)) return last;
  }
  return std::nullopt;
}

}  // namespace ovenbird::network
