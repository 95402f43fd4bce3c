// Compares a node's rows, flows and rules for a fixed cluster with the files in recorded/. A difference means
// that an upgrade would rewrite running nodes. After an intended one, run this with OVENBIRD_RECORD=1.

#include <gtest/gtest.h>

#include <ranges>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "network/gateway/host_rules.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

struct Recording {
  GatewayMode mode;
  Datapath datapath;
  std::vector<Family> families;
  // Cluster policies, a firewall, QoS and multicast, which change other features' rows too.
  bool has_controls = false;

  std::string name() const {
    return fmt::format("{}_{}_{}", mode_name(mode), datapath == Datapath::kernel ? "kernel" : "userspace",
                       join(families, "_", family_name) + (has_controls ? "_controls" : ""));
  }
};

void PrintTo(const Recording& recording, std::ostream* out) { *out << recording.name(); }

std::string shortened(const std::string& text) {
  return text.size() <= 300 ? text : text.substr(0, 60) + "..." + sha256_hex(text).substr(0, 16);
}

std::string atom_text(const ovsdb::Atom& atom) {
  if (const auto* uuid = std::get_if<ovsdb::Uuid>(&atom)) return uuid->str().substr(0, 8);
  if (const auto* text = std::get_if<Symbol>(&atom)) return shortened(text->str());
  if (const auto* flag = std::get_if<bool>(&atom)) return *flag ? "true" : "false";
  return std::to_string(std::get<std::int64_t>(atom));
}

std::string row_text(const ovsdb::Row& row) {
  std::string text = fmt::format("{} {}", row.table().name, row.id().uuid.str());
  for (std::size_t column = 0; column < row.table().columns.size(); ++column) {
    const ovsdb::Datum& datum = row.at(column);
    for (std::size_t at = 0; at < datum.keys().size(); ++at) {
      text += at == 0 ? fmt::format(" | {}: ", row.table().columns[column].name) : ", ";
      text += atom_text(datum.keys()[at]);
      if (!datum.values().empty()) text += "=" + atom_text(datum.values()[at]);
    }
  }
  return text;
}

// Each owner's rows, and then what it adds to a column of any row.
std::string database_text(const ovsdb::Desired& database) {
  std::map<Symbol, std::set<std::string>> owners;
  database.visit_rows([&](const ovsdb::Uuid& uuid) {
    owners[database.find(uuid)->owner].insert(row_text(database.find(uuid)->row));
  });
  std::map<std::pair<Symbol, std::string>, std::set<std::string>> members;
  database.visit_members([&](const ovsdb::Member& member) {
    members[{*database.find(member), fmt::format("in {} column {}", atom_text(member.parent), member.column)}]
        .insert(atom_text(member.child));
  });
  for (const auto& [where, children] : members)
    owners[where.first].insert(where.second + ": " + join(children, " "));
  return join(owners, "", [](const auto& owner) {
    return fmt::format("{}\n  {}\n", owner.first.str(), join(owner.second, "\n  "));
  });
}

std::string links_text(const LocalNode& node) {
  return join(host_links(node), "", [](const host::LinkConfig& link) {
    std::string text = fmt::format("{} {} private {} mtu {}\n", link.name, join(link.addresses, " "),
                                   link.addresses_are_private, link.route_mtu);
    for (const auto& route : link.routes)
      text += fmt::format("  {} via {} src {}\n", route.destination, route.gateway, route.source);
    for (const auto& [address, mac] : link.neighbors) text += fmt::format("  {} lladdr {}\n", address, mac);
    return text;
  });
}

class Recorded : public ::testing::TestWithParam<Recording> {
 protected:
  static NodeConfig config() {
    NodeConfig config = test_config(GetParam().mode);
    std::erase_if(config.plan.pod_network.subnets,
                  [](const ClusterSubnet& each) { return !contains(GetParam().families, each.family()); });
    if (!config.plan.has(Family::v4)) config.encap_ip = IpAddress::from("2001:db8::2");
    config.datapath = GetParam().datapath;
    config.limits.object = 2000;
    config.pod_connection_limit = 65536;
    return config;
  }

  static host::Uplink uplink() {
    host::Uplink uplink = test_uplink(GetParam().mode);
    uplink.host_addresses.insert(uplink.host_addresses.begin() + 1, Subnet::from("198.51.100.2/24"));
    uplink.other_networks[Subnet::from("198.51.100.0/24")] = 3;
    uplink.local_addresses = {IpAddress::from("169.254.20.10")};
    if (uplink.is_bridged())
      uplink.routes = {{Subnet::from("0.0.0.0/0"), true}, {Subnet::from("198.51.100.0/24"), false}};
    return uplink;
  }

  void read_objects(const char* path) {
    const std::string objects = read_file(path);
    for (const std::string_view line : split(objects, '\n')) {
      const std::string text(line);
      const json::object object = parse_object(text);
      const std::string kind = find_text(object, {"kind"});
      const bool is_here = find_text(object, {"spec", "nodeName"}) == "here";
      if (kind == "Node") test.put(parse_view<Node>(text));
      if (kind == "Namespace") test.put(parse_view<Namespace>(text));
      if (kind == "ServiceCIDR") test.put(parse_view<ServiceCidr>(text));
      if (kind == "Pod" && is_here) test.put(parse_view<Pod>(text));
      if (kind == "Pod" && !is_here) test.put(parse_view<RemotePod>(text));
      if (kind == "Service") test.put(parse_view<Service>(text));
      if (kind == "EndpointSlice") test.put(parse_view<EndpointSlice>(text));
      test.put_policy(text);
      if (kind == "EgressIP") test.put(parse_view<EgressIp>(text));
    }
  }

  // Enough pods for policies to share a rule, a policy past its limit, and Services past their namespace's.
  void add_large_objects() {
    for (int i = 0; i < 1000; ++i) {
      test.put(RemotePod{{"games", std::to_string(i)}, {}, {IpAddress::from("10.1.0.0").plus(i)}});
    }
    const auto port = [](int i) { return fmt::format(R"({{"port":{}}})", 2 * i + 1); };
    test.put(parse_view<NetworkPolicy>(fmt::format(
        R"({{"metadata":{{"namespace":"games","name":"large"}},"spec":{{"ingress":[{{"ports":[{}]}}]}}}})",
        join(std::views::iota(0, 1100), ",", port))));
    for (int i = 0; i < 6; ++i) {
      const kube::Key key{"games", fmt::format("large-{}", i)};
      const bool is_v4 = GetParam().families.front() == Family::v4;
      const std::vector<ServicePort> ports = {{"a", Protocol::tcp, 80}, {"b", Protocol::tcp, 81}};
      EndpointSlice slice{key, key.name, ports};
      for (int at = 0; at < 520; ++at)
        slice.endpoints.push_back({IpAddress::from(is_v4 ? "10.244.16.0" : "fd00:244:0:16::").plus(at)});
      test.put(std::move(slice));
      test.put(Service{.key = key,
                       .cluster_ips = {IpAddress::from(is_v4 ? "10.96.1.0" : "fd00:96::100").plus(i)},
                       .ports = ports});
    }
  }

  std::string text() {
    Zone& zone = test.zone;
    std::string all = fmt::format(
        "== Northbound\n{}== Southbound\n{}== Open vSwitch\n{}== Gateway bridge\n{}== nftables\n{}== Links\n{}== Other\n",
        database_text(test.northbound), database_text(test.southbound), database_text(test.vswitch),
        test.flows(), test.nftables(), links_text(*zone.node()));
    std::set<std::string> lines(test.warnings.begin(), test.warnings.end());
    for (const auto& [owner, needs] : zone.host.by_owner()) {
      if (const auto& check = needs.health_check)
        lines.insert(
            fmt::format("health check {} {} {}", check->service.str(), check->port, check->local_endpoints));
      if (needs.tunnel_endpoint) lines.insert("tunnel to " + needs.tunnel_endpoint->str());
    }
    for (const auto& held : zone.feature<EgressIps>().held())
      lines.insert(fmt::format("holds {} on link {}", held.address, held.link));
    for (const auto& [key, annotations] : test.unwritten) {
      for (const auto& [name, value] : annotations)
        lines.insert(fmt::format("{} {}: {}", key.str(), name, value));
    }
    return all + join(lines, "\n") + "\n";
  }

  TestZone test{config(), uplink()};
};

TEST_P(Recorded, RowsFlowsAndRulesAreUnchanged) {
  test.sync();
  read_objects(RECORDED "/cluster.jsonl");
  if (GetParam().has_controls) read_objects(RECORDED "/controls.jsonl");
  add_large_objects();
  for (const char* name_space : {"shop", "bank"})
    test.put(Pod{.key = {name_space, "deleted"}, .uid = "deleted", .runtime_uid = "deleted"});
  test.zone.compile();
  for (const kube::Key& pod : {kube::Key{"shop", "web-0"}, {"shop", "deleted"}, {"bank", "deleted"}})
    test.start_sandbox(pod, "ovb-" + pod.name);
  for (const char* name_space : {"shop", "bank"}) test.store<Pod>().erase({name_space, "deleted"});
  test.zone.feature<PodPorts>().at_connection_limit.set(Attachment::primary({"shop", "web-0"}), true);
  test.zone.feature<Gateway>().unreachable_networks.set({Subnet::from("198.51.100.0/24")});
  test.zone.feature<Gateway>().next_cfg.set(7);
  test.zone.feature<EgressIps>().fenced.set({IpAddress::from("192.0.2.102")});
  test.zone.refused_owners.set({"Policies/bank", "EgressIP/unassigned"});
  test.zone.compile();

  const std::string path = fmt::format("{}/{}.txt", RECORDED, GetParam().name());
  if (!environment("OVENBIRD_RECORD").empty()) replace_file(path, text(), 0644);
  EXPECT_EQ(text(), read_file(path));
}

// Each mode on both datapaths, in both families and in one.
INSTANTIATE_TEST_SUITE_P(
    Cluster, Recorded,
    ::testing::Values(Recording{GatewayMode::routed, Datapath::kernel, {Family::v4}},
                      Recording{GatewayMode::routed, Datapath::userspace, {Family::v4, Family::v6}},
                      Recording{GatewayMode::shared, Datapath::kernel, {Family::v6}},
                      Recording{GatewayMode::shared, Datapath::userspace, {Family::v4, Family::v6}},
                      Recording{GatewayMode::local, Datapath::kernel, {Family::v4, Family::v6}},
                      Recording{GatewayMode::routed, Datapath::kernel, {Family::v4, Family::v6}, true},
                      Recording{GatewayMode::local, Datapath::userspace, {Family::v4}}));

}  // namespace
}  // namespace ovenbird::network
