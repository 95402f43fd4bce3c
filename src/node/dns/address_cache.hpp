#pragma once

#include "base/task.hpp"
#include "host/dns_message.hpp"
#include "network/policy/domain_sets.hpp"

namespace ovenbird::node {

// The addresses that the cluster's DNS has given for the names in this node's rules, each until it expires.
class AddressCache {
 public:
  // A short TTL counts as this much, which is how long Java keeps any answer. The grace is on top.
  static constexpr auto kShortestTtl = 30s;
  static constexpr auto kLongestTtl = 24h;
  static constexpr auto kGrace = 5s;
  // For what an earlier process had learnt.
  static constexpr auto kAdoptedTtl = 5min;

  // `raise_barrier` gives a number for all the rows that are wanted now.
  AddressCache(network::DomainSets& sets, std::function<std::int64_t()> raise_barrier)
      : sets_(sets), raise_barrier_(std::move(raise_barrier)) {}

  // Returns the barrier after which the rules know all of the answer's addresses, or 0.
  std::int64_t learn(const host::DnsAnswer& answer, Deadline now);
  void adopt(const std::map<network::DomainPattern, network::DomainSets::Addresses>& earlier, Deadline now);
  void expire(Deadline now);
  bool empty() const { return by_pattern_.empty(); }

 private:
  struct Entry {
    Deadline expires;
    Deadline last_given;
    std::int64_t barrier = 0;
  };
  using Entries = std::map<IpAddress, Entry>;

  void publish(const network::DomainPattern& pattern, const Entries& entries);

  network::DomainSets& sets_;
  std::function<std::int64_t()> raise_barrier_;
  std::map<network::DomainPattern, Entries> by_pattern_;
};

}  // namespace ovenbird::node
