#include "node/flows/connection_scan.hpp"

#include "host/control_socket.hpp"
#include "network/flows/address_names.hpp"
#include "network/model/ovn_tables.hpp"

namespace ovenbird::node {
namespace {

// Different flows, of a node and of one of its pods.
constexpr std::size_t kMostScanned = 16'384;
constexpr std::size_t kMostOfZone = 2048;
// OVN's ct_mark.blocked: a policy has cut it.
constexpr std::uint32_t kBlockedMark = 1;

// Adds connections up. It has no Symbol, so it may be used off the loop.
struct ConnectionTally {
  struct Key {
    host::Conversation sent;
    SocketAddress taken_to;
    bool is_outgoing = false;
    int network_id = 0;
    auto operator<=>(const Key&) const = default;
  };
  struct PodZone {
    std::vector<IpAddress> addresses;
    int network_id = 0;
    std::size_t flows = 0;
  };

  void add(const host::TrackedConnection& connection) {
    PodZone* zone = lookup(zones, connection.zone);
    if (zone == nullptr || (connection.mark & kBlockedMark) != 0) return;
    Key key{connection.sent, connection.taken_to, contains(zone->addresses, connection.sent.source),
            zone->network_id};
    if (key.is_outgoing ? connection.is_unanswered : !contains(zone->addresses, key.sent.destination.address))
      return;
    if (!counts.contains(key)) {
      if (counts.size() >= kMostScanned || zone->flows >= kMostOfZone) return void(++omitted);
      ++zone->flows;
    }
    const std::uint64_t hash = std::hash<std::string>()(
        fmt::format("{} {} {} {} {}", connection.zone, key.sent.protocol, key.sent.source,
                    connection.source_port, key.sent.destination.str()));
    seen.push_back(hash);
    ConnectionScan::Counts& own = counts[key];
    ++own.all;
    if (!std::ranges::binary_search(earlier, hash)) ++own.fresh;
  }

  std::vector<std::uint64_t> earlier;
  std::map<std::uint16_t, PodZone> zones;
  std::map<Key, ConnectionScan::Counts> counts;
  std::vector<std::uint64_t> seen;
  std::uint32_t omitted = 0;
};

void find_zones(const AgentContext& agent, ConnectionTally& tally) {
  const ovsdb::Row* bridge = agent.reconciler_.vswitch().replica().find(network::ovs::kBridge, "br-int");
  for (const auto& [attachment, sandbox] : agent.zone_.sandboxes.peek()) {
    if (bridge == nullptr) fail("the bridge br-int is not known yet");
    const std::string_view text = (*bridge)["external_ids"].text_at("ct-zone-" + sandbox.port_name());
    network::Inputs untracked;
    int network_id = 0;
    for (const auto* each : agent.zone_.interfaces.local_by_pod.find(untracked, attachment.pod)) {
      if (each->grant && each->grant->network.key == attachment.network) network_id = each->grant->network.id;
    }
    if (network_id == 0 && !attachment.is_primary()) continue;
    if (const auto number = parse_integer(text, 1, UINT16_MAX))
      tally.zones[*number] = {transformed(sandbox.allocation.assigned.addresses, &Subnet::address),
                              network_id};
  }
}

// One zone at a time, so that ovs-vswitchd does its other work in between.
Task<> read_userspace_zones(const AgentContext& agent, ConnectionTally& tally) {
  const auto connection = std::make_shared<ovsdb::Connection>(agent.loop_, 30s);
  const ovsdb::Connection::Reader read = [&](std::string_view listing) {
    host::read_listed_connections(listing, [&](const host::TrackedConnection& each) { tally.add(each); });
  };
  try {
    const ovsdb::Remote socket = host::control_socket(agent.options_.ovs_run_dir, "ovs-vswitchd");
    co_await connection->open(socket);
    for (const auto& [number, zone] : tally.zones)
      co_await connection->call("dpctl/dump-conntrack",
                                fmt::format(R"(["netdev@ovs-netdev", "zone={}"])", number), read);
  } catch (const Error& error) {
    connection->close(error.what());
    throw;
  }
  connection->close("done");
}

// Only the server's zone shows that its policies have allowed a connection from another pod.
void name_flows(const network::Zone& zone, const network::AddressNames& names, const ConnectionTally& tally,
                ConnectionScan& scan) {
  using Kind = network::FlowEnd::Kind;
  for (const auto& [key, counts] : tally.counts) {
    if (key.network_id != 0) {
      auto flow = names.on_network(key.network_id, key.sent.source, key.taken_to.address);
      if (!flow || (key.is_outgoing && flow->destination.kind == Kind::pod)) continue;
      flow->protocol = key.sent.protocol;
      flow->port = host::has_ports(key.sent.protocol) ? key.taken_to.port : std::uint16_t{0};
      scan.flows[*flow].all += counts.all;
      scan.flows[*flow].fresh += counts.fresh;
      continue;
    }
    const network::FlowEnd first = names.of(key.sent.destination, key.sent.protocol);
    const bool is_hairpin =
        key.sent.source == zone.config.plan.address(network::Masquerade::hairpin, key.sent.source.family());
    network::Flow flow{.source = names.of(is_hairpin ? key.taken_to.address : key.sent.source),
                       .destination = names.of(key.taken_to.address),
                       .protocol = key.sent.protocol,
                       .port = host::has_ports(key.sent.protocol) ? key.taken_to.port : std::uint16_t{0},
                       .is_hint = key.is_outgoing && zone.config.plan.is_pod_address(key.taken_to.address)};
    if (flow.destination.kind == Kind::node) flow.is_hint = false;
    if (first.kind == Kind::service && first != flow.destination)
      flow.service = kube::Key{first.name_space, first.name.str()}.str();
    if (flow.is_hint && flow.service.empty()) continue;
    scan.flows[flow].all += counts.all;
    scan.flows[flow].fresh += counts.fresh;
  }
}

}  // namespace

Task<ConnectionScan> scan_connections(AgentContext agent, PodFinder& pods,
                                      std::vector<std::uint64_t> earlier) {
  ConnectionTally tally{std::move(earlier)};
  find_zones(agent, tally);
  if (tally.zones.empty()) co_return ConnectionScan();
  if (agent.zone_.config.datapath == network::Datapath::kernel) {
    const std::function<void()> read = [&] {
      host::read_kernel_connections([&](const host::TrackedConnection& each) { tally.add(each); });
    };
    co_await agent.loop_.offload(read);
  } else {
    co_await read_userspace_zones(agent, tally);
  }
  ConnectionScan scan{.omitted = tally.omitted, .seen = std::move(tally.seen)};
  std::ranges::sort(scan.seen);
  std::vector<IpAddress> addresses;
  for (const auto& [key, counts] : tally.counts)
    append(addresses, std::array{key.sent.source, key.sent.destination.address, key.taken_to.address});
  const network::AddressNames names = co_await pods.names_of(std::move(addresses), PodFinder::Purpose::scan);
  name_flows(agent.zone_, names, tally, scan);
  co_return scan;
}

}  // namespace ovenbird::node
