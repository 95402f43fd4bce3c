#include "host/tunnel_routes.hpp"

#include "base/process.hpp"
#include "host/control_socket.hpp"
#include "host/uplink.hpp"

namespace ovenbird::host {

void configure_tunnel_routes(const std::string& ovs_run_dir, const TunnelRoutes& routes) {
  const auto appctl = [socket = control_socket(ovs_run_dir, "ovs-vswitchd")](std::vector<std::string> words) {
    words.insert(words.begin(), {"ovs-appctl", "--timeout=20", "--target", socket});
    return run_command({.arguments = std::move(words)});
  };
  // Open vSwitch drops the packet that triggers resolving a next hop, so it is given the MAC.
  if (!routes.peers.empty())
    appctl({"tnl/neigh/set", kRoutedBridge, routes.next_hop.str(), routes.next_hop_mac.str()});

  std::set<IpAddress> missing = routes.peers;
  const std::string table = appctl({"ovs/route/show"});
  for (const std::string_view line : split(table, '\n')) {
    // User: 192.0.2.3/32 dev ovenbird-gw GW 169.254.169.1 SRC 169.254.169.2
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() < 6 || words[0] != "User:" || words[3] != kRoutedBridge) continue;
    const auto peer = Subnet::parse(words[1]);
    if (!peer || IpAddress::parse(words[5]) != routes.next_hop || missing.erase(peer->address) == 0)
      appctl({"ovs/route/del", std::string(words[1])});
  }
  for (const IpAddress& peer : missing)
    appctl({"ovs/route/add", Subnet::host(peer).str(), kRoutedBridge, routes.next_hop.str()});
}

}  // namespace ovenbird::host
