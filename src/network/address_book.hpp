#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/function_ref.hpp"
#include "kube/store.hpp"
#include "network/sandbox.hpp"

namespace ovenbird::network {

// Which pod has which of the node's addresses. An address is taken for as long as a live pod or a sandbox
// holds it. Sandboxes are recorded on the node before their interface exists, so none is forgotten in a
// crash; a lease that no sandbox uses yet is only a plan, and may be made again.
class AddressBook {
 public:
  using Complaint = FunctionRef<void(const Pod&, std::string_view reason, const std::string& message)>;

  // Forgets every lease, unless the subnets are the same.
  void set_subnets(std::vector<Subnet> subnets);

  // A pod has one sandbox at a time: erase its last one first.
  void put_sandbox(Sandbox sandbox);
  void erase_sandbox(const kube::Key& pod);
  const std::map<kube::Key, Sandbox>& sandboxes() const { return sandboxes_; }

  // Brings the leases of these pods up to date. Pods that were waiting for an address are added to `keys`
  // once one is free. In order, a pod keeps its lease, takes its sandbox's addresses, those in its
  // annotation, or free ones.
  void refresh(std::set<kube::Key>& keys, const kube::Store<Pod>& pods, Complaint complain);

  const Lease* lease(const kube::Key& pod) const { return lookup(leases_, pod); }
  std::uint64_t free_in(const Subnet& subnet) const;

 private:
  bool fits(const Subnet& address) const;
  bool fits(const PodAddresses& held) const;
  void count(const PodAddresses& held, int change);
  void set_lease(const kube::Key& key, std::optional<Lease> lease);
  bool adopt(const Pod& pod, PodAddresses& held);
  bool complete(PodAddresses& held);
  std::optional<Subnet> next_free(const Subnet& subnet);

  std::vector<Subnet> subnets_;
  std::map<kube::Key, Sandbox> sandboxes_;
  std::map<kube::Key, Lease> leases_;
  // How many leases and sandboxes hold each.
  std::map<IpAddress, int> addresses_;
  std::map<Mac, int> macs_;
  // Addresses are handed out in a circle, so that a freed one rests for as long as possible.
  PerFamily<std::uint64_t> last_offset_;
  std::set<kube::Key> waiting_;
  bool freed_ = false;
};

}  // namespace ovenbird::network
