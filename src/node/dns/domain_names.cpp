#include "node/dns/domain_names.hpp"

namespace ovenbird::node {

DomainNames::DomainNames(const AgentContext& context)
    : AgentContext(context), cache_(zone_.acls.domains, [this] {
        reconciler_.compile();
        return reconciler_.barrier().raise();
      }) {
  reconciler_.on_first_northbound = [this](const ovsdb::Replica& replica) {
    cache_.adopt(network::DomainSets::read(replica), Clock::now());
  };
  loop_.spawn(expire());
}

Task<> DomainNames::expire() {
  for (;;) {
    co_await reconciler_.progress().until([this] { return !cache_.empty(); });
    co_await loop_.sleep(1s);
    cache_.expire(Clock::now());
  }
}

}  // namespace ovenbird::node
