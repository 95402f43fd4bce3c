#include "node/dns/address_cache.hpp"

namespace ovenbird::node {
namespace {

using network::DomainPattern;

// Makes room among the addresses that are not in the newest answer, by dropping those that were given longest
// ago.
template <class Entries>
void evict(Entries& entries, const std::vector<IpAddress>& newest) {
  while (entries.size() > network::kMaxDomainAddresses) {
    entries.erase(std::ranges::min_element(entries, {}, [&](const auto& each) {
      return std::pair(std::ranges::binary_search(newest, each.first), each.second.last_given);
    }));
  }
}

}  // namespace

std::int64_t AddressCache::learn(const host::DnsAnswer& answer, Deadline now) {
  std::vector<IpAddress> addresses = answer.addresses;
  addresses.resize(std::min(addresses.size(), network::kMaxDomainAddresses));
  sort_unique(addresses);
  std::set<DomainPattern> patterns;
  for (const std::string& name : answer.names) {
    for (const DomainPattern& pattern : DomainPattern::matching(name)) {
      if (sets_.is_used(pattern) && !addresses.empty()) patterns.insert(pattern);
    }
  }
  const Deadline expires = now + std::clamp<Duration>(answer.ttl, kShortestTtl, kLongestTtl) + kGrace;
  std::vector<Entry*> added;
  std::int64_t barrier = 0;
  for (const DomainPattern& pattern : patterns) {
    Entries& entries = by_pattern_[pattern];
    const std::size_t added_before = added.size();
    for (const IpAddress& address : addresses) {
      const auto [at, is_new] = entries.try_emplace(address);
      at->second.expires = std::max(at->second.expires, expires);
      at->second.last_given = now;
      barrier = std::max(barrier, at->second.barrier);
      if (is_new) added.push_back(&at->second);
    }
    if (added.size() == added_before) continue;
    evict(entries, addresses);
    publish(pattern, entries);
  }
  if (!added.empty()) barrier = raise_barrier_();
  for (Entry* entry : added) entry->barrier = barrier;
  return barrier;
}

void AddressCache::adopt(const std::map<DomainPattern, network::DomainSets::Addresses>& earlier,
                         Deadline now) {
  for (const auto& [pattern, addresses] : earlier) {
    Entries& entries = by_pattern_[pattern];
    for (const IpAddress& address : addresses) entries.try_emplace(address, now + kAdoptedTtl);
    publish(pattern, entries);
  }
}

void AddressCache::expire(Deadline now) {
  for (auto& [pattern, entries] : by_pattern_) {
    if (std::erase_if(entries, [&](const auto& each) { return each.second.expires <= now; }) > 0)
      publish(pattern, entries);
  }
  std::erase_if(by_pattern_, [](const auto& each) { return each.second.empty(); });
}

void AddressCache::publish(const DomainPattern& pattern, const Entries& entries) {
  const auto addresses = entries | std::views::keys;
  sets_.set_addresses(pattern, {addresses.begin(), addresses.end()});
}

}  // namespace ovenbird::node
