#include "network/services/endpoints.hpp"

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
  return filtered(candidates, [&](const Candidate& candidate) { return keep(*candidate.endpoint); });
}

// Ready endpoints; failing those, the ones that are shutting down and still serve.
Candidates usable(const Candidates& candidates) {
  Candidates ready = where(candidates, [](const Endpoint& endpoint) { return endpoint.ready; });
  if (!ready.empty()) return ready;
  return where(candidates, [](const Endpoint& endpoint) { return endpoint.serving && endpoint.terminating; });
}

// Those hinted for `here`. Hints count only when every endpoint has them, and only for ready ones.
Candidates hinted(const Candidates& candidates, Interned<std::vector<Symbol>> Endpoint::* hints,
                  const Symbol& here) {
  const auto is_hinted = [&](const Candidate& candidate) {
    return candidate.endpoint->ready && !(candidate.endpoint->*hints)->empty();
  };
  if (!std::ranges::all_of(candidates, is_hinted)) return {};
  return where(candidates, [&](const Endpoint& endpoint) { return contains(*(endpoint.*hints), here); });
}

std::vector<SocketAddress> addresses(const Candidates& candidates) {
  auto out =
      transformed(candidates, [](auto& each) { return SocketAddress{each.endpoint->address, each.port}; });
  sort_unique(out);
  return out;
}

// Reading a port of a slice counts as that many endpoints more.
constexpr std::size_t kSliceWeight = 10;
// Of one Service in one family.
constexpr std::size_t kMaxEndpointPorts = 100'000;

// Rendezvous hashing, with FNV-1a and the finish of SplitMix64.
std::uint64_t rendezvous_hash(const LocalNode& node, std::span<const std::uint8_t> bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : node.name()) hash = (hash ^ static_cast<std::uint8_t>(letter)) * 0x100000001b3;
  for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
  return hash ^ hash >> 31;
}

}  // namespace

std::vector<EndpointSlice> thin_out(const LocalNode& node, Slices slices, Family family) {
  std::vector<const EndpointSlice*> own;
  std::size_t total = 0;
  for (const EndpointSlice* slice : slices) {
    if (!slice->is_of(family)) continue;
    own.push_back(slice);
    total += slice->ports.size() * (kSliceWeight + slice->endpoints.size());
  }
  if (total <= kMaxEndpointPorts) return {};
  // Ready endpoints sort first, then local ones, which a Local traffic policy needs, then by hash. The last
  // two fields are the indexes of the slice and the endpoint.
  const Symbol here(node.name());
  std::vector<std::tuple<bool, bool, std::uint64_t, std::size_t, std::size_t>> order;
  for (std::size_t at = 0; at < own.size(); ++at) {
    for (std::size_t index = 0; const Endpoint& endpoint : own[at]->endpoints)
      order.emplace_back(!endpoint.ready, endpoint.node != here,
                         rendezvous_hash(node, endpoint.address.bytes()), at, index++);
  }
  std::ranges::sort(order);
  std::vector<EndpointSlice> thin(own.size());
  std::size_t room = kMaxEndpointPorts;
  for (const auto& [is_unready, is_elsewhere, hash, at, index] : order) {
    const bool is_first = thin[at].endpoints.empty();
    const std::size_t weight = own[at]->ports.size() * (is_first ? 1 + kSliceWeight : 1);
    if (weight > room && room < kMaxEndpointPorts) continue;
    room -= std::min(room, weight);
    if (is_first) thin[at].ports = own[at]->ports;
    thin[at].endpoints.push_back(own[at]->endpoints[index]);
  }
  return thin;
}

void keep_subset(const LocalNode& node, std::vector<SocketAddress>& backends, std::size_t count) {
  if (backends.size() <= count) return;
  auto hashes = transformed(backends, [&](const SocketAddress& backend) {
    return std::pair(rendezvous_hash(node, backend.address.bytes()), backend);
  });
  std::ranges::nth_element(hashes, hashes.begin() + static_cast<std::ptrdiff_t>(count));
  backends.resize(count);
  for (std::size_t at = 0; at < count; ++at) backends[at] = hashes[at].second;
  std::ranges::sort(backends);
}

Backends choose_backends(const LocalNode& node, Slices slices, const ServicePort& port, Family family) {
  Candidates all;
  for (const EndpointSlice* slice : slices) {
    for (const ServicePort& target : slice->ports) {
      if (target.name != port.name || target.protocol != port.protocol) continue;
      for (const Endpoint& endpoint : slice->endpoints) {
        if (endpoint.address.family() == family) all.push_back({&endpoint, target.port});
      }
    }
  }
  const Symbol here(node.name());
  const Candidates anywhere = usable(all);
  Candidates preferred = hinted(anywhere, &Endpoint::for_nodes, here);
  if (preferred.empty()) preferred = hinted(anywhere, &Endpoint::for_zones, node.topology_zone);
  // The node comes first: its terminating endpoints are used even while other nodes have ready ones.
  return {.cluster = addresses(preferred.empty() ? anywhere : preferred),
          .local =
              addresses(usable(where(all, [&](const Endpoint& endpoint) { return endpoint.node == here; })))};
}

std::size_t count_local_endpoints(const LocalNode& node, Slices slices) {
  PerFamily<std::set<IpAddress>> found;
  for (const EndpointSlice* slice : slices) {
    for (const Endpoint& endpoint : slice->endpoints) {
      if (endpoint.ready && endpoint.node.str() == node.name())
        found[endpoint.address.family()].insert(endpoint.address);
    }
  }
  return std::max(found.v4.size(), found.v6.size());
}

}  // namespace ovenbird::network
