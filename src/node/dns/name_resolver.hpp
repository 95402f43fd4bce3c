#pragma once

#include "node/dns/address_cache.hpp"
#include "node/sync/reconciler.hpp"

namespace ovenbird::node {

// Asks the cluster's DNS for the names without a wildcard, again and again. So their rules also hold for a
// pod that has its answer from earlier or from elsewhere.
class NameResolver : AgentContext {
 public:
  NameResolver(const AgentContext& context, AddressCache& cache);

  // Once, in each family. The rules learn of its addresses as they do from a pod's look-up.
  Task<std::vector<IpAddress>> look_up(std::string name);

 private:
  // Names that time out have one to themselves, so that they do not hold up the others.
  struct Queue {
    // When each is asked for next. kNever while it is being asked for.
    std::map<network::DomainPattern, Deadline> due;
    int running = 0;
  };

  Task<> run();
  // Returns when it has to be called again at the latest.
  Deadline start_due(Queue& queue);
  Task<> refresh(network::DomainPattern name, Queue& queue);
  Task<host::DnsAnswer> learn(std::string name, Family family);
  Task<host::DnsAnswer> ask(IpAddress server, std::string name, Family family, Protocol protocol);

  AddressCache& cache_;
  Queue working_;
  Queue failing_;
  // Which of several servers is asked. It moves on after a failure.
  std::size_t server_ = 0;
  Trigger work_{loop_};
  Counter failures_{
      "ovenbird_dns_lookup_failures_total", "Look-ups of names in policies that had no answer.", {}};
};

}  // namespace ovenbird::node
