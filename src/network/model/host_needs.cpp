#include "network/model/host_needs.hpp"

#include "base/containers.hpp"

namespace ovenbird::network {

void HostConfig::set(const std::string& owner, HostNeeds needs) {
  const HostNeeds nothing;
  const HostNeeds* before = lookup(by_owner_, owner);
  if (needs == (before != nullptr ? *before : nothing)) return;
  ++revision;
  if (needs == nothing) {
    by_owner_.erase(owner);
  } else {
    by_owner_[owner] = std::move(needs);
  }
}

std::vector<const ExternalFrontend*> HostConfig::frontends() const {
  std::vector<const ExternalFrontend*> distinct;
  std::set<std::pair<Protocol, SocketAddress>> seen;
  for (const auto& [owner, needs] : by_owner_) {
    for (const ExternalFrontend& frontend : needs.frontends) {
      if (seen.emplace(frontend.protocol, frontend.address).second) distinct.push_back(&frontend);
    }
  }
  return distinct;
}

HostEgress HostConfig::egress() const {
  HostEgress all;
  for (const auto& [owner, needs] : by_owner_) {
    all.held.insert(needs.egress.held.begin(), needs.egress.held.end());
    all.pods.insert(needs.egress.pods.begin(), needs.egress.pods.end());
    all.nodes.insert(needs.egress.nodes.begin(), needs.egress.nodes.end());
  }
  if (all.pods.empty()) all.nodes.clear();
  return all;
}

}  // namespace ovenbird::network
