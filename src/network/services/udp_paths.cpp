#include "network/services/udp_paths.hpp"

#include "base/text.hpp"
#include "network/model/ovn_tables.hpp"

namespace ovenbird::network {
namespace {

host::FlowPattern pattern_of(const UdpPath& path) {
  return {{.sent_to = path.address, .taken_to = path.backend.value_or(path.address)}};
}

}  // namespace

void UdpPaths::set(const LocalNode& node, const std::string& owner, std::set<UdpPath> paths, Flush flush) {
  const auto held = by_owner_.extract(owner);
  const std::set<UdpPath> before = held ? std::move(held.mapped()) : std::set<UdpPath>();
  for (const UdpPath& path : before) {
    if (path.backend && !paths.contains(path)) flush(pattern_of(path));
  }
  for (const UdpPath& path : paths) {
    // Until now, what was sent to this address went on without NAT. That to a ClusterIP was dropped.
    if (!path.backend && !before.contains(path) && !any_contains(node.service_ranges, path.address.address))
      flush(pattern_of(path));
  }
  if (!paths.empty()) by_owner_[owner] = std::move(paths);
}

void UdpPaths::take_over(std::set<UdpPath> earlier, Flush flush) const {
  if (earlier.empty()) return;
  for (const auto& [owner, paths] : by_owner_) {
    for (const UdpPath& path : paths) earlier.erase(path);
  }
  for (const UdpPath& path : earlier) flush(pattern_of(path));
}

std::set<UdpPath> UdpPaths::read(const ovsdb::Replica& northbound) {
  std::set<UdpPath> paths;
  northbound.visit_rows([&](const ovsdb::Uuid& uuid) {
    const ovsdb::Row& row = *northbound.find(uuid);
    if (&row.table() != &nb::kLoadBalancer || !uuid.is_ours() || row["protocol"].text() != "udp") return;
    const bool keeps_source = row["options"].text_at("skip_snat") == "true";
    for (const ovsdb::Atom& key : row["vips"].keys()) {
      if (!std::holds_alternative<Symbol>(key)) continue;
      const std::string text = std::get<Symbol>(key).str();
      const auto vip = SocketAddress::parse(text.substr(0, text.find(' ')));
      for (const std::string_view each : split(row["vips"].text_at(text), ',')) {
        if (const auto backend = SocketAddress::parse(each); vip && backend)
          paths.insert({*vip, backend, keeps_source});
      }
    }
  });
  return paths;
}

}  // namespace ovenbird::network
