#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/ip.hpp"

namespace ovenbird::host {

namespace netlink {
class Socket;
}

struct Link {
  int index = 0;
  std::string name;
  std::string kind;  // Empty for hardware.
  std::string alias;
  Mac mac;
  int mtu = 0;
  bool up = false;
  bool has_carrier = false;
  bool is_ethernet = false;
  bool is_loopback = false;
  int master = 0;
  int parent = 0;
  int vlan = 0;

  // A bridge's own port is a tap device in the user-space datapath.
  bool may_be_ovs_bridge() const { return kind == "openvswitch" || kind == "tun"; }
};

// What marks an address and a route as ours.
inline constexpr std::uint32_t kOurMetric = 176;
inline constexpr std::uint8_t kOurProtocol = 176;

// With a link's index added, the packet mark and the routing table that send a packet out of that link.
inline constexpr std::uint32_t kEgressLinkMark = 0x00400000;
constexpr bool is_egress_table(std::uint32_t table) { return table / kEgressLinkMark == 1; }

inline constexpr std::uint32_t kForever = UINT32_MAX;

struct Address {
  int link = 0;
  Subnet subnet;
  std::optional<IpAddress> peer;
  std::optional<IpAddress> broadcast;
  std::uint32_t flags = 0;  // IFA_F_*
  std::uint8_t scope = 0;
  std::uint32_t metric = 0;
  // The seconds that are left.
  std::uint32_t valid_for = kForever;
  std::uint32_t preferred_for = kForever;

  bool is_ours() const { return metric == kOurMetric; }
  // Neither ours, nor the IPv6 link-local address that the kernel gives every link.
  bool is_hosts() const {
    return !is_ours() && !(subnet.family() == Family::v6 && subnet.address.is_link_local());
  }
};

struct Route {
  Subnet destination;
  int link = 0;
  std::optional<IpAddress> gateway;
  std::optional<IpAddress> source;
  std::uint32_t table = 254;
  std::uint32_t metric = 0;
  std::uint8_t protocol = kOurProtocol;
  std::uint8_t scope = 0;
  std::uint32_t flags = 0;
  std::uint32_t valid_for = kForever;
  // By attribute type, as the kernel gave them: MTU and the like, several next hops, encapsulation.
  std::map<std::uint16_t, std::vector<std::uint8_t>> details;

  bool is_ours() const { return protocol == kOurProtocol || is_for_egress_ip(); }
  bool is_for_egress_ip() const { return is_egress_table(table) && metric == kOurMetric; }
  void set_mtu(std::uint32_t mtu);
  // The gateway that it reaches over a link. A route with several next hops is looked into.
  std::optional<IpAddress> gateway_on(int link_index) const;
  // The same route over `to` in place of `from`; nothing if it does not use `from`.
  std::optional<Route> moved(int from, int to) const;
  bool operator==(const Route&) const = default;
};

// Packets with the mark are routed by the table of the same number.
struct MarkRule {
  Family family = Family::v4;
  std::uint32_t mark = 0;
  auto operator<=>(const MarkRule&) const = default;
};

// Packets from the address are routed by the table, if that has a route for them.
struct SourceRule {
  IpAddress source;
  std::uint32_t table = 0;
};

struct Neighbor {
  int link = 0;
  IpAddress address;
  Mac mac;
  bool operator==(const Neighbor&) const = default;
};

// The kernel answers neighbour solicitations for the address on a link that does not have it.
struct NeighborProxy {
  int link = 0;
  IpAddress address;
  auto operator<=>(const NeighborProxy&) const = default;
};

// The links, addresses and routes of the network namespace that it was made in. Adding what is there, or
// removing what is not, does nothing.
class Routing {
 public:
  Routing();
  ~Routing();

  std::vector<Link> links();
  std::optional<Link> link(const std::string& name);
  std::optional<Link> link(int index);
  void set_up(const Link& link);
  void set_alias(const Link& link, const std::string& alias);
  // One end stays here, and the other appears in the namespace `peer_namespace`.
  void add_veth(const Link& here, const Link& peer, int peer_namespace);
  void remove_link(const std::string& name);

  std::vector<Address> addresses();
  void add(const Address& address);
  void remove(const Address& address);

  // Unicast routes, of every table.
  std::vector<Route> routes();
  // Puts it behind routes with the same destination and metric; with `replace`, in the place of the first.
  void add(const Route& route, bool replace = false);
  void remove(const Route& route);

  // Only ours.
  std::vector<MarkRule> rules();
  void add(const MarkRule& rule);
  void remove(const MarkRule& rule);
  void add(const SourceRule& rule);

  std::vector<Neighbor> permanent_neighbors();
  void add(const Neighbor& neighbor);
  void remove(const Neighbor& neighbor);
  // Deletes the neighbour entry, and resolves it again.
  void resolve_afresh(int link, const IpAddress& address);

  // Only ours.
  std::vector<NeighborProxy> proxies();
  void add(const NeighborProxy& proxy);
  void remove(const NeighborProxy& proxy);

 private:
  std::unique_ptr<netlink::Socket> socket_;
};

}  // namespace ovenbird::host
