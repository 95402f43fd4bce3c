#include "network/address_book.hpp"

#include "base/text.hpp"

namespace ovenbird::network {
namespace {

// The last address is IPv4's broadcast.
std::uint64_t last_pod_offset(const Subnet& subnet) { return subnet.size() - 2; }

template <class Key>
bool adjust(std::map<Key, int>& counts, const Key& key, int change) {
  return (counts[key] += change) == 0 && counts.erase(key) > 0;
}

}  // namespace

void AddressBook::set_subnets(std::vector<Subnet> subnets) {
  if (subnets == subnets_) return;
  subnets_ = std::move(subnets);
  for (const auto& [key, lease] : std::exchange(leases_, {})) count(lease.held, -1);
  last_offset_ = {};
}

void AddressBook::put_sandbox(Sandbox sandbox) {
  erase_sandbox(sandbox.pod);
  count(sandbox.lease.held, +1);
  const kube::Key pod = sandbox.pod;
  sandboxes_.emplace(pod, std::move(sandbox));
}

void AddressBook::erase_sandbox(const kube::Key& pod) {
  if (const auto gone = sandboxes_.extract(pod)) count(gone.mapped().lease.held, -1);
}

std::uint64_t AddressBook::free_in(const Subnet& subnet) const {
  const std::uint64_t all = last_pod_offset(subnet) + 1 - kFirstPodOffset;
  const auto taken = std::distance(addresses_.lower_bound(subnet.at(kFirstPodOffset).address),
                                   addresses_.upper_bound(subnet.at(last_pod_offset(subnet)).address));
  return all - taken;
}

void AddressBook::count(const PodAddresses& held, int change) {
  for (const Subnet& address : held.addresses) freed_ |= adjust(addresses_, address.address, change);
  adjust(macs_, held.mac, change);
}

void AddressBook::set_lease(const kube::Key& key, std::optional<Lease> lease) {
  if (lease) count(lease->held, +1);
  if (const auto gone = leases_.extract(key)) count(gone.mapped().held, -1);
  if (lease) leases_.emplace(key, std::move(*lease));
}

bool AddressBook::fits(const Subnet& address) const {
  const Subnet* subnet = first_of(subnets_, address.family());
  if (subnet == nullptr || address.network() != *subnet || address < subnet->at(kFirstPodOffset))
    return false;
  return address.family() == Family::v6 || address <= subnet->at(last_pod_offset(*subnet));
}

bool AddressBook::fits(const PodAddresses& held) const {
  return std::ranges::all_of(held.addresses, [this](const Subnet& address) { return fits(address); });
}

void AddressBook::refresh(std::set<kube::Key>& keys, const kube::Store<Pod>& pods, Complaint complain) {
  // Three passes, so that no address is given away while a later pod in the list has a claim on it.
  std::vector<const Pod*> homeless;
  for (const kube::Key& key : keys) {
    const Pod* pod = pods.find(key);
    if (pod != nullptr && !pod->needs_port) pod = nullptr;
    const Sandbox* sandbox = lookup(sandboxes_, key);
    if (sandbox != nullptr && pod != nullptr && sandbox->lease.pod_uid != pod->runtime_uid) sandbox = nullptr;
    waiting_.erase(key);

    if (sandbox != nullptr && fits(sandbox->lease.held)) {
      set_lease(key, sandbox->lease);
    } else if (const Lease* current = lease(key);
               pod == nullptr || current == nullptr || current->pod_uid != pod->runtime_uid) {
      set_lease(key, std::nullopt);
      if (pod == nullptr) continue;
      homeless.push_back(pod);
      if (sandbox == nullptr) continue;
      complain(*pod, "SubnetChanged",
               fmt::format("its node no longer has the subnet of {}; recreate the pod",
                           join(sandbox->lease.held.addresses, " and ")));
    }
  }
  if (std::exchange(freed_, false)) {
    for (const kube::Key& key : std::exchange(waiting_, {})) {
      keys.insert(key);
      homeless.push_back(pods.find(key));
    }
  }

  std::vector<PodAddresses> plans(homeless.size());
  for (std::size_t i = 0; i < homeless.size(); ++i) {
    const Pod& pod = *homeless[i];
    if (!adopt(pod, plans[i])) {
      complain(pod, "AddressNotAdopted",
               fmt::format("its annotated address {} is taken, or not this node's to give; it gets another",
                           join(pod.annotated->addresses, " and ")));
    }
    count(plans[i], +1);
  }
  for (std::size_t i = 0; i < homeless.size(); ++i) {
    const Pod& pod = *homeless[i];
    PodAddresses held = plans[i];
    if (complete(held)) {
      set_lease(pod.key, Lease{pod.runtime_uid, std::move(held)});
    } else {
      waiting_.insert(pod.key);
      complain(pod, "NoAddressLeft",
               fmt::format("every address of its node's subnet {} is taken", join(subnets_, " or ")));
    }
    count(plans[i], -1);
  }
}

// False when the annotation asks for an address that the pod cannot have.
bool AddressBook::adopt(const Pod& pod, PodAddresses& held) {
  if (!pod.annotated) return true;
  for (const Subnet& address : pod.annotated->addresses) {
    if (!fits(address) || addresses_.contains(address.address)) return false;
  }
  held = *pod.annotated;
  // A MAC in the range that addresses map to could be the one that a later pod, or the router, needs.
  const bool in_our_range = held.mac.bytes[0] == 0x0a && held.mac.bytes[1] == 0x58;
  if (in_our_range || macs_.contains(held.mac)) held.mac = {};
  return true;
}

bool AddressBook::complete(PodAddresses& held) {
  std::vector<Subnet> addresses;
  for (const Subnet& subnet : subnets_) {
    const Subnet* adopted = first_of(held.addresses, subnet.family());
    const auto address = adopted != nullptr ? *adopted : next_free(subnet);
    if (!address) return false;
    addresses.push_back(*address);
  }
  held.addresses = std::move(addresses);
  if (held.mac == Mac{}) held.mac = mac_for(held.addresses);
  return true;
}

std::optional<Subnet> AddressBook::next_free(const Subnet& subnet) {
  std::uint64_t& offset = last_offset_[subnet.family()];
  for (std::size_t tries = 0; tries <= addresses_.size(); ++tries) {
    offset = offset < kFirstPodOffset || offset >= last_pod_offset(subnet) ? kFirstPodOffset : offset + 1;
    if (const Subnet address = subnet.at(offset); !addresses_.contains(address.address)) return address;
  }
  return std::nullopt;
}

}  // namespace ovenbird::network
