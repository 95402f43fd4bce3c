#include "network/endpoints.hpp"

#include <set>

#include "base/containers.hpp"

namespace ovenbird::network {
namespace {

struct Candidate {
  const Endpoint* endpoint;
  std::uint16_t port;
};

using Candidates = std::vector<Candidate>;

template <class Predicate>
Candidates where(const Candidates& candidates, Predicate keep) {
  Candidates kept;
  for (const Candidate& candidate : candidates) {
    if (keep(*candidate.endpoint)) kept.push_back(candidate);
  }
  return kept;
}

// Ready endpoints; failing those, the ones that are shutting down and still serve.
Candidates usable(const Candidates& candidates) {
  Candidates ready = where(candidates, [](const Endpoint& endpoint) { return endpoint.ready; });
  if (!ready.empty()) return ready;
  return where(candidates, [](const Endpoint& endpoint) { return endpoint.serving && endpoint.terminating; });
}

// Those hinted for `here`. Hints count only when every endpoint has them, and only for ready ones.
Candidates hinted(const Candidates& candidates, std::vector<Symbol> Endpoint::* hints, const Symbol& here) {
  const auto is_hinted = [&](const Candidate& candidate) {
    return candidate.endpoint->ready && !(candidate.endpoint->*hints).empty();
  };
  if (!std::ranges::all_of(candidates, is_hinted)) return {};
  return where(candidates, [&](const Endpoint& endpoint) { return contains(endpoint.*hints, here); });
}

std::vector<SocketAddress> addresses(const Candidates& candidates) {
  std::vector<SocketAddress> out;
  out.reserve(candidates.size());
  for (const Candidate& candidate : candidates) out.push_back({candidate.endpoint->address, candidate.port});
  sort_unique(out);
  return out;
}

}  // namespace

Backends choose_backends(const Site& site, Slices slices, const ServicePort& port, Family family) {
  Candidates all;
  for (const EndpointSlice* slice : slices) {
    for (const ServicePort& target : slice->ports) {
      if (target.name != port.name || target.protocol != port.protocol) continue;
      for (const Endpoint& endpoint : slice->endpoints) {
        if (endpoint.address.family() == family) all.push_back({&endpoint, target.port});
      }
    }
  }
  const Symbol node(site.name());
  const Candidates anywhere = usable(all);
  Candidates preferred = hinted(anywhere, &Endpoint::for_nodes, node);
  if (preferred.empty()) preferred = hinted(anywhere, &Endpoint::for_zones, site.topology_zone);
  // The node comes first: its terminating endpoints are used even while other nodes have ready ones.
  return {.cluster = addresses(preferred.empty() ? anywhere : preferred),
          .local =
              addresses(usable(where(all, [&](const Endpoint& endpoint) { return endpoint.node == node; })))};
}

std::size_t count_local_endpoints(const Site& site, Slices slices) {
  PerFamily<std::set<IpAddress>> found;
  for (const EndpointSlice* slice : slices) {
    for (const Endpoint& endpoint : slice->endpoints) {
      if (endpoint.ready && endpoint.node.str() == site.name())
        found[endpoint.address.family()].insert(endpoint.address);
    }
  }
  return std::max(found.v4.size(), found.v6.size());
}

}  // namespace ovenbird::network
