#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "network/api/annotations.hpp"
#include "network/api/egress_qos.hpp"
#include "network/cluster_policy/cluster_policies.hpp"
#include "network/egress_firewall/egress_firewalls.hpp"
#include "network/egress_ip/egress_ips.hpp"
#include "network/gateway/gateway.hpp"
#include "network/gateway/host_rules.hpp"
#include "network/model/ovn_tables.hpp"
#include "network/pods/pod_ports.hpp"
#include "network/policy/network_policies.hpp"
#include "network/services/services.hpp"
#include "network/topology/zone_rows.hpp"
#include "network/zone.hpp"
#include "ovsdb/desired.hpp"

namespace ovenbird::network {

inline NodeConfig test_config(GatewayMode mode = GatewayMode::shared) {
  return {.plan = {.pod_network = Network(
                       {ClusterSubnet::from("10.244.0.0/16/24"), ClusterSubnet::from("fd00:244::/48")}),
                   .service_subnets = {Subnet::from("10.96.0.0/16"), Subnet::from("fd00:96::/112")}},
          .name = "here",
          .gateway_mode = mode,
          .encap_ip = IpAddress::from("192.0.2.2")};
}

inline host::Uplink test_uplink(GatewayMode mode = GatewayMode::shared) {
  const Subnet v4 = Subnet::from("192.0.2.2/24");
  const Subnet v6 = Subnet::from("2001:db8::2/64");
  host::Uplink uplink{.name = "eth0",
                      .bridge = "breth0",
                      .mac = *Mac::parse("02:00:00:00:00:02"),
                      .mtu = 1500,
                      .address = {v4, v6},
                      .next_hop = {IpAddress::from("192.0.2.1"), std::nullopt},
                      .host_addresses = {v4, v6}};
  if (mode != GatewayMode::routed) return uplink;
  uplink.bridge = host::kRoutedBridge;
  uplink.bridging = host::Uplink::Bridging::none;
  uplink.other_networks = {{v4.network(), 2}, {v6.network(), 2}};
  return uplink;
}

inline Node test_node(const std::string& name, int id, int length = 24) {
  return {.key = {.name = name},
          .uid = name + "-uid",
          .allocation = {id,
                         {Subnet::from(fmt::format("10.244.{}.0/{}", id, length)),
                          Subnet::from(fmt::format("fd00:244:0:{}::/64", id))}},
          .chassis = name + "-chassis",
          .encap_ips = {IpAddress::from(fmt::format("192.0.2.{}", id))}};
}

inline Pod test_pod(const std::string& name, const std::string& uid = "uid") {
  return {.key = {"shop", name}, .uid = name + uid, .runtime_uid = name + uid};
}

template <class View>
View parse_view(const std::string& text) {
  View view;
  kube::Head head;
  JsonParser().parse(text, [&](JsonValue object) { view = View::read(object, head); });
  view.key = head.key;
  return view;
}

// Of two rows under one name, only one would be written.
inline ovsdb::Rows without_clashes(ovsdb::Rows rows) {
  std::map<ovsdb::Uuid, const ovsdb::Row*> seen;
  for (const ovsdb::Row& row : rows.rows) {
    if (*seen.try_emplace(row.id().uuid, &row).first->second != row)
      throw std::logic_error(fmt::format("{} has two rows of one name in {}", rows.owner, row.table().name));
  }
  return rows;
}

template <class View>
void list_into(kube::Store<View>& store, const std::map<kube::Key, View>& views) {
  store.begin_list();
  for (const auto& [key, view] : views) store.put(view);
  store.end_list();
}

inline NetworkPolicy test_policy(const std::string& spec, const std::string& name = "p") {
  return parse_view<NetworkPolicy>(
      fmt::format(R"({{"spec":{},"metadata":{{"namespace":"shop","name":"{}"}}}})", spec, name));
}

inline EgressIp test_egress_ip(const std::string& name, const std::string& spec) {
  return parse_view<EgressIp>(fmt::format(R"({{"metadata":{{"name":"{}"}},"spec":{{{}}}}})", name, spec));
}

// A Zone, and everything that it has put out.
struct TestZone {
  explicit TestZone(const NodeConfig& config) : TestZone(config, test_uplink(config.gateway_mode)) {}
  TestZone(const NodeConfig& config, const host::Uplink& uplink)
      : zone(config, uplink,
             {.on_dirty = [] {},

              .northbound =
                  [this](ovsdb::Rows rows) {
                    owners_run.insert(rows.owner);
                    northbound.set(without_clashes(std::move(rows)), dirty);
                  },
              .southbound = [this](ovsdb::Rows rows) { southbound.set(std::move(rows), dirty); },
              .vswitch = [this](ovsdb::Rows rows) { vswitch.set(std::move(rows), dirty); },
              .annotate =
                  [this](const kube::Reference& object, const kube::Annotations& annotations) {
                    unwritten[object.key] = annotations;
                    if (annotations.empty()) unwritten.erase(object.key);
                  },
              .warn =
                  [this](const kube::Reference& object, std::string_view reason, std::string_view) {
                    warnings.push_back(fmt::format("{} {}", object.key.name, reason));
                  },
              .flush_conntrack = [this](const auto& pattern) { flushed.push_back(pattern); },
              .write =
                  [this](const std::string& name, std::optional<kube::Write> write) {
                    writes.erase(name);
                    if (write) writes[name] = std::move(*write);
                  }}) {
    zone.ovs.set(OvsState{.chassis = "here-chassis", .integration_bridge = {{&ovs::kBridge, {{1}}}}});
    list(all_pods);
  }

  static void list(PodFeed& feed, const std::vector<RemotePod>& pods = {}) {
    feed.begin_list();
    for (const RemotePod& pod : pods) feed.put(pod);
    feed.end_list();
  }

  // Where the watch of that kind delivers.
  template <class View>
  kube::Store<View>& store() {
    if constexpr (std::is_same_v<View, RemotePod>) return remote_pods;
    for (const WatchSpec& watch : zone.engine.watches) {
      if (auto* found = dynamic_cast<kube::Store<View>*>(watch.sink)) return *found;
    }
    throw std::logic_error("no feature watches that kind");
  }

  template <class View>
  void put(View view) {
    store<View>().put(std::move(view));
  }

  // Ends every list with what has been put so far, and this node.
  void sync(const Node& self = test_node("here", 2)) {
    put(self);
    for (const WatchSpec& watch : zone.engine.watches) watch.sink->begin_list();
    keep_all<Pod, Node, Namespace, ServiceCidr, Service, EndpointSlice, NetworkPolicy, EgressIp,
             ClusterNetworkPolicy, AdminNetworkPolicy, BaselineAdminNetworkPolicy, EgressFirewall, EgressQos,
             PodInterface>();
    for (const WatchSpec& watch : zone.engine.watches) watch.sink->end_list();
    zone.compile();
  }

  template <class... Views>
  void keep_all() {
    const auto keep = [](auto& each) {
      for (const auto& [key, view] : each.all()) each.keep(key);
    };
    (keep(store<Views>()), ...);
  }

  // A policy of any kind, in JSON. False for another object.
  bool put_policy(const std::string& text) {
    const std::string kind = find_text(parse_object(text), {"kind"});
    const auto put_as = [&]<class View>(std::type_identity<View>, const kube::Resource& resource) {
      if (kind == resource.kind) put(parse_view<View>(text));
      return kind == resource.kind;
    };
    return put_as(std::type_identity<NetworkPolicy>(), kube::kNetworkPolicies) ||
           put_as(std::type_identity<ClusterNetworkPolicy>(), kClusterNetworkPolicies) ||
           put_as(std::type_identity<AdminNetworkPolicy>(), kAdminNetworkPolicies) ||
           put_as(std::type_identity<BaselineAdminNetworkPolicy>(), kBaselineAdminNetworkPolicies) ||
           put_as(std::type_identity<EgressFirewall>(), kEgressFirewalls) ||
           put_as(std::type_identity<EgressQos>(), kEgressQoses);
  }

  // The Northbound rows of a table that the owner has.
  std::vector<const ovsdb::Row*> rows_of(const std::string& owner, const ovsdb::Table& table) const {
    std::vector<const ovsdb::Row*> found;
    northbound.visit_rows([&](const ovsdb::Uuid& uuid) {
      const ovsdb::Desired::OwnedRow& each = *northbound.find(uuid);
      if (each.owner == owner && &each.row.table() == &table) found.push_back(&each.row);
    });
    return found;
  }

  const PodAllocation* allocation(const kube::Key& pod) const {
    return zone.allocations.peek(Attachment::primary(pod));
  }

  Sandbox start_sandbox(const kube::Key& pod, const std::string& veth) {
    Sandbox sandbox{.veth = veth,
                    .container_id = pod.name + "-id",
                    .attachment = Attachment::primary(pod),
                    .allocation = *allocation(pod)};
    zone.sandboxes.set(sandbox.attachment, sandbox);
    return sandbox;
  }

  void stop_sandbox(const kube::Key& pod) { zone.sandboxes.set(Attachment::primary(pod), std::nullopt); }

  std::string flows() const {
    return bridge_flows(*zone.node(), {1, 2}, zone.uplink.peek().routes, zone.host);
  }
  std::string nftables() const { return nftables_table(*zone.node(), zone.host).text(); }

  const ovsdb::Row* row(const std::string& owner, const ovsdb::Table& table, const std::string& name) const {
    const auto* found =
        (&table == &sb::kChassis ? southbound : northbound).find(ovsdb::RowId::of(owner, table, name).uuid);
    return found != nullptr ? &found->row : nullptr;
  }

  ovsdb::Desired northbound;
  ovsdb::Desired southbound;
  ovsdb::Desired vswitch;
  ovsdb::Dirty dirty;
  std::map<kube::Key, kube::Annotations> unwritten;
  std::map<std::string, kube::Write> writes;
  std::vector<std::string> warnings;
  std::set<std::string> owners_run;
  std::vector<host::FlowPattern> flushed;
  Zone zone;
  // The zone gets every remote pod, whichever it needs, unless a test closes this.
  PodFeed all_pods{zone.remote_pods, {}};
  kube::Store<RemotePod> remote_pods{[this](const RemotePod* before, const RemotePod* after) {
    after != nullptr ? all_pods.put(*after) : all_pods.erase(before->key);
  }};
};

}  // namespace ovenbird::network
