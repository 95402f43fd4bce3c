#pragma once

#include "node/dns/answer_tap.hpp"
#include "node/dns/name_resolver.hpp"

namespace ovenbird::node {

// Keeps the address sets of rules with DNS names filled.
class DomainNames : AgentContext {
 public:
  explicit DomainNames(const AgentContext& context);

  bool covers(const kube::Key& pod) const { return tap_.covers(pod); }
  NameResolver& resolver() { return resolver_; }

 private:
  Task<> expire();

  AddressCache cache_;
  AnswerTap tap_{*this, cache_};
  NameResolver resolver_{*this, cache_};
};

}  // namespace ovenbird::node
