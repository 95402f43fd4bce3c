#pragma once

#include "network/model/model.hpp"

namespace ovenbird::network {

// Fills Model::allocations for one network. An address is taken while an allocation or a sandbox has it.
// Sandboxes are recorded on the node before their interface exists, so a crash loses only unused allocations.
class Ipam {
 public:
  explicit Ipam(Model& model);

  std::uint64_t free_in(const Subnet& subnet) const;

 private:
  void count(const PodAllocation* allocation, int change);
  void keep_or_release(const Attachment& attachment, Inputs& in);
  void allocate(Inputs& in);
  bool adopt(const LocalNode& node, const Pod& pod, PodAddresses& assigned) const;
  bool complete(const LocalNode& node, PodAddresses& assigned);
  std::optional<Subnet> next_free(const Subnet& subnet);

  Model& model_;
  Stored<bool, Attachment> unallocated_{model_.engine};
  // How many allocations and sandboxes have each.
  std::map<IpAddress, int> addresses_;
  std::map<Mac, int> macs_;
  // Addresses are given out round-robin, so that a freed one stays unused for as long as possible.
  PerFamily<Subnet> last_given_;
};

}  // namespace ovenbird::network
