#pragma once

#include "node/dns/address_cache.hpp"
#include "node/sync/reconciler.hpp"

namespace ovenbird::node {

// Asks the cluster's DNS for the names without a wildcard, again and again. So their rules also hold for a
// pod that has its answer from earlier or from elsewhere.
class NameResolver : AgentContext {
 public:
  NameResolver(const AgentContext& context, AddressCache& cache);

 private:
  Task<> run();
  Task<> refresh(network::DomainPattern name);
  Task<host::DnsAnswer> ask(IpAddress server, std::string name, Family family, Protocol protocol);

  AddressCache& cache_;
  // When each is asked for next. kNever while it is being asked for.
  std::map<network::DomainPattern, Deadline> due_;
  int running_ = 0;
  // Which of several servers is asked. It moves on after a failure.
  std::size_t server_ = 0;
  Trigger work_{loop_};
  Counter failures_{
      "ovenbird_dns_lookup_failures_total", "Look-ups of names in policies that had no answer.", {}};
};

}  // namespace ovenbird::node
