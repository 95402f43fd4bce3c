#include "network/services/load_balancers.hpp"

#include <map>

#include "base/text.hpp"
#include "network/model/ovn_tables.hpp"

namespace ovenbird::network {
namespace {

constexpr int kLongestAffinity = 65535;

struct Group {
  Protocol protocol;
  bool silent;
  Vip::Place place;
  bool skips_hairpins;
  auto operator<=>(const Group&) const = default;
};

std::vector<SocketAddress> backends_in_ovn(const LocalNode& node, const Vip& vip) {
  std::vector<SocketAddress> backends = vip.backends;
  for (SocketAddress& backend : backends) {
    // A gateway router that shares the node's address reaches the host at a masquerade address.
    if (!node.is_routed() && vip.place != Vip::Place::node_switch &&
        backend.address == node.node_address(backend.family())) {
      backend.address = node.plan().address(Masquerade::host, backend.family());
    }
  }
  return backends;
}

// Only a pod of this node can be sent to itself here, but ovn-controller has a flow for that for every
// backend. A template has no affinity, and no room for the colons of an IPv6 address.
bool skips_hairpins(const LocalNode& node, const Vip& vip, int affinity_seconds) {
  if (vip.address.family() != Family::v4 || vip.backends.empty() || affinity_seconds > 0) return false;
  const Subnet own = node.subnet(Family::v4);
  return std::ranges::none_of(vip.backends,
                              [&](const SocketAddress& each) { return own.contains(each.address); });
}

ovsdb::StringMap options_for(const LocalNode& node, const Group& group, int affinity_seconds) {
  ovsdb::StringMap options;
  if (group.place == Vip::Place::gateway_router_keeping_source) options["skip_snat"] = "true";
  if (group.skips_hairpins) {
    options["template"] = "true";
    return options;
  }
  options["neighbor_responder"] = "none";
  if (!group.silent) options["reject"] = "true";
  if (affinity_seconds > 0)
    options["affinity_timeout"] = std::to_string(std::min(affinity_seconds, kLongestAffinity));
  // Also in the router's rows: ovn-controller detects hairpins with flows that all rows of an address share.
  options["hairpin_snat_ip"] = join(node.plan().families(), " ", [&](Family family) {
    return node.plan().address(Masquerade::hairpin, family).str();
  });
  return options;
}

const char* suffix(Vip::Place place) {
  if (place == Vip::Place::node_switch) return "cluster";
  return place == Vip::Place::gateway_router ? "router" : "local";
}

}  // namespace

std::set<UdpPath> add_load_balancers(const LocalNode& node, const std::string& name,
                                     const std::vector<Vip>& vips, int affinity_seconds, ovsdb::Rows& rows) {
  std::map<Group, ovsdb::StringMap> groups;
  std::set<UdpPath> udp_paths;
  for (const Vip& vip : vips) {
    // The router would also rewrite the source of its own refusal, which the client then ignores.
    const bool router_refuses =
        !node.is_routed() && vip.backends.empty() && vip.place == Vip::Place::gateway_router;
    const Group group{vip.protocol, vip.silent && vip.backends.empty(),
                      router_refuses ? Vip::Place::gateway_router_keeping_source : vip.place,
                      skips_hairpins(node, vip, affinity_seconds)};
    const std::vector<SocketAddress> backends = backends_in_ovn(node, vip);
    groups[group].try_emplace(vip.address.str().append(group.skips_hairpins ? kNoHairpin : ""),
                              join(backends, ","));
    if (vip.protocol != Protocol::udp) continue;
    udp_paths.insert({vip.address});
    for (const SocketAddress& backend : backends)
      udp_paths.insert({vip.address, backend, vip.place == Vip::Place::gateway_router_keeping_source});
  }
  for (auto at = groups.begin(); at != groups.end(); ++at) {
    const auto& [group, addresses] = *at;
    // Without a sibling, it stays the same row when a backend comes to the node.
    const bool has_sibling =
        group.skips_hairpins && groups.contains({group.protocol, group.silent, group.place, false});
    const std::string row_name =
        fmt::format("{}_{}_{}{}{}", name, protocol_name(group.protocol), suffix(group.place),
                    group.silent ? "_silent" : "", has_sibling ? "_remote" : "");
    const ovsdb::RowId id = rows.add(nb::kLoadBalancer, row_name)
                                .set("protocol", protocol_name(group.protocol))
                                .set_map("vips", addresses)
                                .set_map("options", options_for(node, group, affinity_seconds))
                                .id();
    bool on_router = group.place != Vip::Place::node_switch;
    if (!on_router) {
      rows.attach(node.network().switch_load_balancers, "load_balancer", id);
      // Most Services are the same in both places, and one row serves both.
      const auto twin =
          groups.find({group.protocol, group.silent, Vip::Place::gateway_router, group.skips_hairpins});
      on_router = twin != groups.end() && twin->second == addresses;
      if (on_router) groups.erase(twin);
    }
    if (on_router) rows.attach(node.network().router_load_balancers, "load_balancer", id);
  }
  return udp_paths;
}

}  // namespace ovenbird::network
