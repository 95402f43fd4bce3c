#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "kube/object.hpp"

namespace ovenbird::network {

// What a Service, or a pod's host ports, would cost this node in flows.
struct FlowDemand {
  // With one backend for each address.
  std::size_t least = 0;
  std::size_t full = 0;

  bool operator==(const FlowDemand&) const = default;
};

// Shares each namespace's flows out among its Services and host ports. Every one gets its least before any
// gets more, and the older come first.
class ServiceBudget {
 public:
  struct Claimant {
    kube::Key key;
    bool is_pod = false;

    auto operator<=>(const Claimant&) const = default;
  };

  explicit ServiceBudget(std::size_t limit) : limit_(limit) {}

  // Replaces what it has asked for, and returns what it gets. In a namespace that asks too much, that may not
  // be known before settle(). An empty demand removes it.
  std::optional<std::size_t> ask(const Claimant& who, const Symbol& created, FlowDemand demand);
  // Shares out again where a demand has changed. Returns those whose grants may have changed with it.
  std::set<Claimant> settle();

 private:
  struct Claim {
    Symbol created;
    FlowDemand demand;
    std::size_t grant = 0;
  };
  struct Account {
    std::map<Claimant, Claim> claims;
    std::size_t asked = 0;
    bool is_short = false;
  };

  void share_out(Account& account, std::set<Claimant>& changed) const;

  std::size_t limit_;
  std::map<Symbol, Account> accounts_;
  std::set<Symbol> unsettled_;
};

}  // namespace ovenbird::network
