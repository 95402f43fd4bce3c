#pragma once

#include "network/api/domain_pattern.hpp"
#include "network/model/cluster_pods.hpp"
#include "ovsdb/replica.hpp"

namespace ovenbird::network {

// The name of an address set.
std::string domain_set(const DomainPattern& pattern, Family family);

// The address sets of the DNS names that this node's ACLs use. The agent finds their addresses.
class DomainSets {
 public:
  using Addresses = std::set<IpAddress>;
  explicit DomainSets(Model& model);

  // For as long as some owner calls this, the names have sets and the pods' DNS answers are read.
  void use(Inputs& in, std::span<const DomainPattern> patterns, std::span<const SelectedPod* const> clients);

  bool is_used(const DomainPattern& pattern) const { return patterns_.entries.contains(pattern); }
  // Called when a name comes into use, and when that ends.
  void observe(std::function<void(const DomainPattern&, bool is_used)> observer);
  auto clients() const { return clients_.entries | std::views::keys; }
  bool is_client(const kube::Key& pod) const { return clients_.entries.contains(pod); }

  void set_addresses(const DomainPattern& pattern, Addresses addresses);
  // What an earlier process has left in the Northbound database.
  static std::map<DomainPattern, Addresses> read(const ovsdb::Replica& northbound);

 private:
  Topics<DomainPattern> patterns_;
  Topics<kube::Key> clients_;
  // Both by the pattern's text.
  Stored<bool> used_;
  Stored<Addresses> addresses_;
};

}  // namespace ovenbird::network
