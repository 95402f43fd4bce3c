#include "node/host/tunnel_routes.hpp"

#include "base/json.hpp"
#include "host/control_socket.hpp"
#include "host/uplink.hpp"
#include "ovsdb/connection.hpp"

namespace ovenbird::node {
namespace {

// What ovs-appctl does, without a process for each of the cluster's nodes.
Task<std::string> appctl(ovsdb::Connection& connection, const char* command, std::string arguments) {
  std::string output;
  const ovsdb::Connection::Reader read = [&](std::string_view result) {
    output = as_text(parse_value(result));
  };
  const std::vector<std::string_view> words = split(arguments, ' ');
  co_await connection.call(command, json::serialize(json::array(words.begin(), words.end())), read);
  co_return output;
}

Task<> replace_routes(ovsdb::Connection& connection, const TunnelRoutes& routes) {
  const std::string via = fmt::format("{} {}", host::kRoutedBridge, routes.next_hop);
  // Open vSwitch drops the packet that triggers resolving a next hop, so it is given the MAC.
  if (!routes.peers.empty())
    co_await appctl(connection, "tnl/neigh/set", via + " " + routes.next_hop_mac.str());

  std::set<IpAddress> missing = routes.peers;
  const std::string table = co_await appctl(connection, "ovs/route/show", "");
  for (const std::string_view line : split(table, '\n')) {
    // User: 192.0.2.3/32 dev ovenbird-gw GW 169.254.169.1 SRC 169.254.169.2
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() < 6 || words[0] != "User:" || words[3] != host::kRoutedBridge) continue;
    const auto peer = Subnet::parse(words[1]);
    if (!peer || IpAddress::parse(words[5]) != routes.next_hop || missing.erase(peer->address) == 0)
      co_await appctl(connection, "ovs/route/del", std::string(words[1]));
  }
  for (const IpAddress& peer : missing)
    co_await appctl(connection, "ovs/route/add", fmt::format("{} {}", Subnet::host(peer), via));
}

}  // namespace

Task<> configure_tunnel_routes(Loop& loop, std::string ovs_run_dir, TunnelRoutes routes) {
  const auto connection = std::make_shared<ovsdb::Connection>(loop, 20s);
  try {
    const ovsdb::Remote socket = host::control_socket(ovs_run_dir, "ovs-vswitchd");
    co_await connection->open(socket);
    co_await replace_routes(*connection, routes);
  } catch (const Error& error) {
    connection->close(error.what());
    fail("cannot give ovs-vswitchd its routes to the other nodes: {}", error.what());
  }
  connection->close("done");
}

}  // namespace ovenbird::node
