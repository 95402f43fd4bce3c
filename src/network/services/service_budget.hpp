#pragma once

#include "network/engine/tables.hpp"

namespace ovenbird::network {

// What a Service, or a pod's host ports, would cost this node in flows.
struct FlowDemand {
  std::size_t least = 0;  // With one backend for each address.
  std::size_t full = 0;
  Symbol created;

  bool operator==(const FlowDemand&) const = default;
};

struct FlowClaimant {
  kube::Key key;
  bool is_pod = false;

  auto operator<=>(const FlowClaimant&) const = default;
};

inline const kube::Key& object_key(const FlowClaimant& claimant) { return claimant.key; }

// Divides each namespace's limit among its Services and host ports. Each gets its least before any gets
// more, oldest first.
class ServiceBudget {
 public:
  ServiceBudget(Engine& engine, std::size_t limit);

  void ask(const FlowClaimant& who, const FlowDemand& demand) {
    demands_.set(who, demand.full > 0 ? std::optional(demand) : std::nullopt);
  }
  // Null when it gets all that it asked for.
  const std::size_t* reduced_to(Inputs& in, const FlowClaimant& who) const { return reduced_.find(in, who); }

 private:
  void divide(const Symbol& name_space, Inputs& in);

  std::size_t limit_;
  // The sum of each namespace's demands, so that a change below the limit takes constant time.
  std::map<Symbol, std::int64_t> asked_;
  Stored<FlowDemand, FlowClaimant> demands_;
  Stored<std::size_t, FlowClaimant> reduced_;
};

}  // namespace ovenbird::network
