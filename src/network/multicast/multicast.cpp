#include "network/multicast/multicast.hpp"

#include "network/model/ovn_tables.hpp"
#include "network/policy/drop_label.hpp"
#include "network/topology/zone_rows.hpp"

namespace ovenbird::network {
namespace {

constexpr OwnerKind kMulticastOwner{"Multicast/", Scope::name_space};

// Above NetworkPolicy's own, in its tier.
constexpr int kDropPriority = 11;
constexpr int kNamespacePriority = 12;
constexpr int kRouterPriority = 13;

// The node's switch learns its pods' groups and asks for them again. The router passes packets on to the
// transit switch, which copies them to the ports with mcast_flood. Reports stay on their node.
void enable_snooping(const LocalNode& node, ovsdb::Rows& rows) {
  const Network& network = node.network();
  const auto router = node.per_family([&](Family family) { return node.router_address(family); });
  ovsdb::StringMap querier{
      {"mcast_snoop", "true"}, {"mcast_querier", "true"}, {"mcast_eth_src", mac_for(router).str()}};
  if (node.plan().has(Family::v4)) querier["mcast_ip4_src"] = node.router_address(Family::v4).address.str();
  if (node.plan().has(Family::v6)) querier["mcast_ip6_src"] = link_local(mac_for(router)).str();
  rows.added(nb::kSwitch, network.row_name(kNodeSwitch)).add_entries("other_config", querier);
  rows.added(nb::kRouter, network.row_name(kClusterRouter)).add_entries("options", {{"mcast_relay", "true"}});
  rows.added(nb::kRouterPort, "rtots-" + node.row_name()).add_entries("options", {{"mcast_flood", "true"}});
  rows.added(nb::kSwitch, network.row_name(kTransitSwitch))
      .add_entries("other_config", {{"mcast_snoop", "true"}, {"mcast_querier", "false"}});
  add_routing_policy(rows, network.cluster_router, kReportPriority, "igmp || mldv1 || mldv2", "drop");
  add_routing_policy(rows, network.cluster_router, kNotEgressPriority, "ip4.mcast || ip6.mcast", "allow");
}

void drop_other_multicast(const LocalNode& node, std::int64_t tier, ovsdb::Rows& rows) {
  const auto add = [&](Direction direction, int priority, const std::string& match, const char* action) {
    const bool is_ingress = direction == Direction::ingress;
    ovsdb::Row& row = rows.add(node.network().node_switch, "acls", nb::kAcl,
                               fmt::format("multicast {} {}", direction_name(direction), priority))
                          .set("direction", is_ingress ? "to-lport" : "from-lport")
                          .set("tier", tier)
                          .set("priority", kNetworkPolicyPriority + priority)
                          .set("match", match)
                          .set("action", action);
    if (!is_ingress) row.set_map("options", {{"apply-after-lb", "true"}});
    if (priority == kDropPriority) label_drop(row, "multicast");
  };
  const std::string multicast = "(ip4.mcast || ip6.mcast)";
  for (const Direction direction : kDirections) add(direction, kDropPriority, multicast, "drop");
  const std::string router = fmt::format(R"("stor-{}")", node.row_name());
  const std::string queries =
      node.plan().has(Family::v4)
          ? fmt::format("igmp && ip4.src == {}", node.router_address(Family::v4).address)
          : "0";
  add(Direction::egress, kRouterPriority, fmt::format("inport == {} && {}", router, multicast), "allow");
  add(Direction::ingress, kRouterPriority,
      fmt::format("(outport == {} && {}) || ({})", router, multicast, queries), "allow");
}

}  // namespace

Multicast::Multicast(Model& model, ClusterPods& pods, Acls& acls) : model_(model), pods_(pods), acls_(acls) {
  model.namespaces.observe([this](const kube::Key& key, const Namespace*, const Namespace* after) {
    namespaces_.set({key.name},
                    after != nullptr && after->has_multicast ? std::optional(true) : std::nullopt);
    is_used_.set(!namespaces_.peek().empty());
  });
  model.northbound({model.config.plan.pod_network.owner})
      .translate([this](const kube::Key&, Inputs& in, Outputs& out) {
        if (!is_used_.get(in)) return;
        enable_snooping(model_.node(in), out.rows);
        drop_other_multicast(model_.node(in), acls_.network_policy_tier(in), out.rows);
      });
  model.engine.add(Phase::derive, std::bind_front(&Multicast::find_nodes, this), Scope::name_space)
      .for_each(namespaces_);
  model.northbound(kNodeOwner).translate([this](const kube::Key& key, Inputs& in, Outputs& out) {
    if (namespaces_by_node_.find(in, key).empty()) return;
    for (ovsdb::Row& row : out.rows.rows) {
      if (&row.table() == &nb::kSwitchPort) row.add_entries("options", {{"mcast_flood", "true"}});
    }
  });
  model.northbound(kMulticastOwner)
      .for_each(namespaces_)
      .translate(std::bind_front(&Multicast::translate_namespace, this));
}

// The namespace's rules name all its pods, so these are watched.
void Multicast::find_nodes(const kube::Key& key, Inputs& in) {
  std::vector<kube::Key> nodes;
  if (namespaces_.find(in, key) != nullptr && !pods_.local_in(in, key.name_space).empty()) {
    for (const auto& [name, pod] : model_.remote_pods.in_namespace(in, key.name_space))
      nodes.push_back({.name = pod.node.str()});
  }
  sort_unique(nodes);
  nodes_.set(key, unless_empty(std::move(nodes)));
}

void Multicast::translate_namespace(const kube::Key& key, Inputs& in, Outputs& out) {
  if (namespaces_.find(in, key) == nullptr) return;
  const std::vector<SelectedPod> pods = pods_.local_in(in, key.name_space);
  if (pods.empty()) return;
  const AclRule sends{.priority = kNamespacePriority,
                      .direction = Direction::egress,
                      .subjects = transformed(pods, [](const SelectedPod& pod) { return &pod; }),
                      .action = Action::allow,
                      .origin = {"multicast", key.name_space.str()},
                      .only_multicast = true};
  AclRule receives = sends;
  receives.direction = Direction::ingress;
  receives.peers = {.any = false, .pods = {{.name_space = key.name_space, .only_pods = true}}};
  acls_.write(in, std::array{sends, receives}, out.rows);
}

void Multicast::find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const {
  if (namespaces_.find(in, {pod.key->name_space}) != nullptr)
    found.push_back({.owner = kMulticastOwner.name(*pod.key)});
}

}  // namespace ovenbird::network
