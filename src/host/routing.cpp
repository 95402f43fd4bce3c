#include "host/routing.hpp"

#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <unistd.h>

#include <cstring>

#include "base/containers.hpp"
#include "host/netlink.hpp"

namespace ovenbird::host {
namespace {

using netlink::Attribute;
using netlink::check;
using netlink::Message;

constexpr std::array kRouteDetails = {RTA_METRICS, RTA_MULTIPATH, RTA_VIA,       RTA_PREF,
                                      RTA_FLOW,    RTA_ENCAP,     RTA_ENCAP_TYPE};

std::optional<Family> family_of(int address_family) {
  if (address_family != AF_INET && address_family != AF_INET6) return std::nullopt;
  return address_family == AF_INET ? Family::v4 : Family::v6;
}

Mac read_mac(Attribute attribute) {
  Mac mac;
  if (attribute.bytes().size() == mac.bytes.size()) std::ranges::copy(attribute.bytes(), mac.bytes.begin());
  return mac;
}

Link read_link(const nlmsghdr& message) {
  Link link;
  const auto& header = netlink::read<ifinfomsg>(message, [&](Attribute attribute) {
    if (attribute.type() == IFLA_IFNAME) link.name = attribute.text();
    if (attribute.type() == IFLA_IFALIAS) link.alias = attribute.text();
    if (attribute.type() == IFLA_ADDRESS) link.mac = read_mac(attribute);
    if (attribute.type() == IFLA_MTU) link.mtu = static_cast<int>(attribute.u32());
    if (attribute.type() == IFLA_MASTER) link.master = static_cast<int>(attribute.u32());
    if (attribute.type() == IFLA_LINK) link.parent = static_cast<int>(attribute.u32());
    if (attribute.type() != IFLA_LINKINFO) return;
    attribute.children([&](Attribute info) {
      if (info.type() == IFLA_INFO_KIND) link.kind = info.text();
      if (info.type() != IFLA_INFO_DATA || link.kind != "vlan") return;
      info.children([&](Attribute data) {
        if (data.type() == IFLA_VLAN_ID) link.vlan = data.u16();
      });
    });
  });
  link.index = header.ifi_index;
  link.up = (header.ifi_flags & IFF_UP) != 0;
  link.has_carrier = (header.ifi_flags & IFF_RUNNING) != 0;
  link.is_ethernet = header.ifi_type == ARPHRD_ETHER;
  link.is_loopback = (header.ifi_flags & IFF_LOOPBACK) != 0;
  return link;
}

template <class T>
T read_struct(Attribute attribute) {
  T value{};
  std::memcpy(&value, attribute.bytes().data(), std::min(sizeof value, attribute.bytes().size()));
  return value;
}

std::optional<Address> read_address(const nlmsghdr& message) {
  Address address;
  std::optional<IpAddress> local;
  const auto& header = netlink::read<ifaddrmsg>(message, [&](Attribute attribute) {
    if (attribute.type() == IFA_LOCAL) local = attribute.address();
    if (attribute.type() == IFA_ADDRESS) address.peer = attribute.address();
    if (attribute.type() == IFA_BROADCAST) address.broadcast = attribute.address();
    if (attribute.type() == IFA_FLAGS) address.flags = attribute.u32();
    if (attribute.type() == IFA_RT_PRIORITY) address.metric = attribute.u32();
    if (attribute.type() != IFA_CACHEINFO) return;
    const auto lifetimes = read_struct<ifa_cacheinfo>(attribute);
    address.valid_for = lifetimes.ifa_valid;
    address.preferred_for = lifetimes.ifa_prefered;
  });
  if (!family_of(header.ifa_family) || !address.peer) return std::nullopt;
  address.subnet = {local.value_or(*address.peer), header.ifa_prefixlen};
  if (address.peer == address.subnet.address) address.peer.reset();
  address.link = static_cast<int>(header.ifa_index);
  address.scope = header.ifa_scope;
  return address;
}

std::optional<Route> read_route(const nlmsghdr& message) {
  Route route;
  std::optional<IpAddress> destination;
  const auto& header = netlink::read<rtmsg>(message, [&](Attribute attribute) {
    if (attribute.type() == RTA_DST) destination = attribute.address();
    if (attribute.type() == RTA_OIF) route.link = static_cast<int>(attribute.u32());
    if (attribute.type() == RTA_GATEWAY) route.gateway = attribute.address();
    if (attribute.type() == RTA_PREFSRC) route.source = attribute.address();
    if (attribute.type() == RTA_TABLE) route.table = attribute.u32();
    if (attribute.type() == RTA_PRIORITY) route.metric = attribute.u32();
    if (attribute.type() == RTA_CACHEINFO) {
      if (const int ticks = read_struct<rta_cacheinfo>(attribute).rta_expires; ticks > 0)
        route.valid_for = ticks / sysconf(_SC_CLK_TCK) + 1;
    }
    const auto bytes = attribute.bytes();
    const bool is_default_preference = attribute.type() == RTA_PREF && bytes.front() == 0;
    if (contains(kRouteDetails, attribute.type()) && !is_default_preference) {
      route.details[attribute.type()].assign(bytes.begin(), bytes.end());
    }
  });
  const auto family = family_of(header.rtm_family);
  if (!family || header.rtm_type != RTN_UNICAST || (header.rtm_flags & RTM_F_CLONED) != 0)
    return std::nullopt;
  route.destination = {destination.value_or(IpAddress(*family)), header.rtm_dst_len};
  route.protocol = header.rtm_protocol;
  route.scope = header.rtm_scope;
  route.flags = header.rtm_flags & RTNH_F_ONLINK;
  return route;
}

std::optional<MarkRule> read_our_rule(const nlmsghdr& message) {
  std::uint32_t mark = 0;
  std::uint32_t priority = 0;
  const auto& header = netlink::read<fib_rule_hdr>(message, [&](Attribute attribute) {
    if (attribute.type() == FRA_FWMARK) mark = attribute.u32();
    if (attribute.type() == FRA_PRIORITY) priority = attribute.u32();
  });
  const auto family = family_of(header.family);
  const bool is_ours = priority == kOurMetric && is_egress_table(mark);
  return is_ours && family ? std::optional(MarkRule{*family, mark}) : std::nullopt;
}

std::optional<Neighbor> read_permanent_neighbor(const nlmsghdr& message) {
  std::optional<IpAddress> address;
  Mac mac;
  const auto& header = netlink::read<ndmsg>(message, [&](Attribute attribute) {
    if (attribute.type() == NDA_DST) address = attribute.address();
    if (attribute.type() == NDA_LLADDR) mac = read_mac(attribute);
  });
  if (!address || (header.ndm_state & NUD_PERMANENT) == 0) return std::nullopt;
  return Neighbor{header.ndm_ifindex, *address, mac};
}

std::optional<NeighborProxy> read_our_proxy(const nlmsghdr& message) {
  std::optional<IpAddress> address;
  bool is_ours = false;
  const auto& header = netlink::read<ndmsg>(message, [&](Attribute attribute) {
    if (attribute.type() == NDA_DST) address = attribute.address();
    if (attribute.type() == NDA_PROTOCOL) is_ours = attribute.bytes().front() == kOurProtocol;
  });
  return is_ours && address ? std::optional(NeighborProxy{header.ndm_ifindex, *address}) : std::nullopt;
}

// A dump that a concurrent change interrupted is repeated.
template <class Header, class T>
std::vector<T> dump(netlink::Socket& socket, std::uint16_t type, std::optional<T> (*read)(const nlmsghdr&),
                    const Header& filter = {}) {
  for (int attempt = 1;; ++attempt) {
    Message message(type, NLM_F_DUMP);
    message.header<Header>() = filter;
    std::vector<T> items;
    const int error = socket.request(message, [&](const nlmsghdr& reply) {
      if (auto item = read(reply)) items.push_back(std::move(*item));
    });
    if (error == EAGAIN && attempt < 10) continue;
    check(error, "read the host's network configuration");
    return items;
  }
}

std::optional<Link> get_link(netlink::Socket& socket, Message& message) {
  std::optional<Link> link;
  check(socket.request(message, [&](const nlmsghdr& reply) { link = read_link(reply); }), "look up a link",
        {ENODEV});
  return link;
}

void describe(Message& message, const Link& link) {
  message.header<ifinfomsg>();
  message.put(IFLA_IFNAME, link.name);
  message.put(IFLA_MTU, link.mtu);
  if (link.mac != Mac{}) message.put(IFLA_ADDRESS, link.mac.bytes);
}

void describe(Message& message, const Address& address) {
  message.header<ifaddrmsg>() = {.ifa_family = netlink::address_family(address.subnet.family()),
                                 .ifa_prefixlen = address.subnet.length,
                                 .ifa_scope = address.scope,
                                 .ifa_index = static_cast<std::uint32_t>(address.link)};
  message.put(IFA_LOCAL, address.subnet.address);
  message.put(IFA_ADDRESS, address.peer.value_or(address.subnet.address));
}

void describe(Message& message, const Route& route) {
  message.header<rtmsg>() = {.rtm_family = netlink::address_family(route.destination.family()),
                             .rtm_dst_len = route.destination.length,
                             .rtm_protocol = route.protocol,
                             .rtm_scope = route.scope,
                             .rtm_type = RTN_UNICAST,
                             .rtm_flags = route.flags};
  message.put(RTA_DST, route.destination.address);
  message.put(RTA_TABLE, route.table);
  if (route.link != 0) message.put(RTA_OIF, route.link);
  if (route.gateway) message.put(RTA_GATEWAY, *route.gateway);
  if (route.source) message.put(RTA_PREFSRC, *route.source);
  if (route.metric != 0) message.put(RTA_PRIORITY, route.metric);
  if (route.valid_for != kForever) message.put(RTA_EXPIRES, route.valid_for);
  for (const auto& [type, bytes] : route.details) message.put(type, bytes);
}

void describe(Message& message, const MarkRule& rule) {
  message.header<fib_rule_hdr>() = {.family = netlink::address_family(rule.family), .action = FR_ACT_TO_TBL};
  message.put(FRA_PRIORITY, kOurMetric);
  message.put(FRA_FWMARK, rule.mark);
  message.put(FRA_TABLE, rule.mark);
}

ndmsg& describe(Message& message, int link, const IpAddress& address) {
  ndmsg& header = message.header<ndmsg>() = {.ndm_family = netlink::address_family(address.family()),
                                             .ndm_ifindex = link};
  message.put(NDA_DST, address);
  return header;
}

// Visits each next hop of a route that has several, with the bytes of its attributes.
void next_hops(Route& route, FunctionRef<void(rtnexthop&, std::span<const std::uint8_t>)> visit) {
  auto* bytes = lookup(route.details, RTA_MULTIPATH);
  for (std::size_t at = 0; bytes != nullptr && at + sizeof(rtnexthop) <= bytes->size();) {
    auto& hop = *reinterpret_cast<rtnexthop*>(&(*bytes)[at]);
    visit(hop, std::span(*bytes).subspan(at + sizeof hop, hop.rtnh_len - sizeof hop));
    at += RTNH_ALIGN(hop.rtnh_len);
  }
}

}  // namespace

void Route::set_mtu(std::uint32_t mtu) {
  const struct {
    nlattr header;
    std::uint32_t value;
  } attribute{{sizeof attribute, RTAX_MTU}, mtu};
  std::vector<std::uint8_t>& bytes = details[RTA_METRICS];
  bytes.resize(sizeof attribute);
  std::memcpy(bytes.data(), &attribute, sizeof attribute);
}

std::optional<IpAddress> Route::gateway_on(int link_index) const {
  std::optional<IpAddress> found = link == link_index ? gateway : std::nullopt;
  Route copy = *this;
  next_hops(copy, [&](rtnexthop& hop, std::span<const std::uint8_t> attributes) {
    if (found || hop.rtnh_ifindex != link_index || attributes.empty()) return;
    const Attribute first{reinterpret_cast<const nlattr*>(attributes.data())};
    if (first.type() == RTA_GATEWAY) found = first.address();
  });
  return found;
}

std::optional<Route> Route::moved(int from, int to) const {
  Route copy = *this;
  bool uses_link = link == from;
  if (uses_link) copy.link = to;
  next_hops(copy, [&](rtnexthop& hop, std::span<const std::uint8_t>) {
    hop.rtnh_flags &= RTNH_F_ONLINK;
    if (hop.rtnh_ifindex != from) return;
    hop.rtnh_ifindex = to;
    uses_link = true;
  });
  return uses_link ? std::optional(std::move(copy)) : std::nullopt;
}

Routing::Routing() : socket_(std::make_unique<netlink::Socket>(NETLINK_ROUTE)) {}

Routing::~Routing() = default;

std::vector<Link> Routing::links() {
  return dump<ifinfomsg, Link>(*socket_, RTM_GETLINK,
                               [](const nlmsghdr& reply) { return std::optional(read_link(reply)); });
}

std::optional<Link> Routing::link(const std::string& name) {
  if (name.empty() || name.size() >= IFNAMSIZ) return std::nullopt;
  Message message(RTM_GETLINK, 0);
  message.header<ifinfomsg>();
  message.put(IFLA_IFNAME, name);
  return get_link(*socket_, message);
}

std::optional<Link> Routing::link(int index) {
  if (index <= 0) return std::nullopt;
  Message message(RTM_GETLINK, 0);
  message.header<ifinfomsg>().ifi_index = index;
  return get_link(*socket_, message);
}

void Routing::set_up(const Link& link) {
  if (link.up) return;
  Message message(RTM_SETLINK, 0);
  message.header<ifinfomsg>() = {.ifi_index = link.index, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
  check(socket_->request(message), "bring up " + link.name);
}

void Routing::set_alias(const Link& link, const std::string& alias) {
  Message message(RTM_SETLINK, 0);
  message.header<ifinfomsg>() = {.ifi_index = link.index};
  message.put(IFLA_IFALIAS, alias);
  check(socket_->request(message), "give " + link.name + " an alias");
}

void Routing::add_veth(const Link& here, const Link& peer, int peer_namespace) {
  Message message(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL);
  describe(message, here);
  auto& header = *static_cast<ifinfomsg*>(mnl_nlmsg_get_payload(message.raw()));
  header.ifi_flags = header.ifi_change = IFF_NOARP;
  message.nest(IFLA_LINKINFO, [&] {
    message.put(IFLA_INFO_KIND, std::string("veth"));
    message.nest(IFLA_INFO_DATA, [&] {
      message.nest(VETH_INFO_PEER, [&] {
        describe(message, peer);
        message.put(IFLA_NET_NS_FD, peer_namespace);
      });
    });
  });
  check(socket_->request(message), fmt::format("make the veth pair {} and {}", here.name, peer.name));
}

void Routing::remove_link(const std::string& name) {
  Message message(RTM_DELLINK, 0);
  message.header<ifinfomsg>();
  message.put(IFLA_IFNAME, name);
  check(socket_->request(message), "delete " + name, {ENODEV});
}

std::vector<Address> Routing::addresses() { return dump<ifaddrmsg>(*socket_, RTM_GETADDR, read_address); }

void Routing::add(const Address& address) {
  Message message(RTM_NEWADDR, NLM_F_CREATE | NLM_F_EXCL);
  describe(message, address);
  // Detecting duplicates would hold an IPv6 address back for a second, and ours are known to be unique.
  const std::uint32_t no_wait = by_family<std::uint32_t>(address.subnet.family(), 0, IFA_F_NODAD);
  message.put(IFA_FLAGS, no_wait | (address.flags & IFA_F_NOPREFIXROUTE));
  if (address.broadcast) message.put(IFA_BROADCAST, *address.broadcast);
  if (address.metric != 0) message.put(IFA_RT_PRIORITY, address.metric);
  const ifa_cacheinfo lifetimes{
      .ifa_prefered = (address.flags & IFA_F_DEPRECATED) != 0 ? 0 : address.preferred_for,
      .ifa_valid = std::max(address.valid_for, 1U)};
  message.put(IFA_CACHEINFO, std::span(reinterpret_cast<const std::uint8_t*>(&lifetimes), sizeof lifetimes));
  check(socket_->request(message), fmt::format("add the address {}", address.subnet), {EEXIST});
}

void Routing::remove(const Address& address) {
  Message message(RTM_DELADDR, 0);
  describe(message, address);
  check(socket_->request(message), fmt::format("remove the address {}", address.subnet),
        {EADDRNOTAVAIL, ENODEV});
}

std::vector<Route> Routing::routes() { return dump<rtmsg>(*socket_, RTM_GETROUTE, read_route); }

void Routing::add(const Route& route, bool replace) {
  Message message(RTM_NEWROUTE, NLM_F_CREATE | (replace ? NLM_F_REPLACE : NLM_F_APPEND));
  describe(message, route);
  check(socket_->request(message), fmt::format("add a route to {}", route.destination), {EEXIST});
}

void Routing::remove(const Route& route) {
  Message message(RTM_DELROUTE, 0);
  describe(message, route);
  check(socket_->request(message), fmt::format("remove a route to {}", route.destination), {ESRCH, ENODEV});
}

std::vector<MarkRule> Routing::rules() { return dump<fib_rule_hdr>(*socket_, RTM_GETRULE, read_our_rule); }

void Routing::add(const MarkRule& rule) {
  Message message(RTM_NEWRULE, NLM_F_CREATE | NLM_F_EXCL);
  describe(message, rule);
  // systemd-networkd deletes every rule that is not its own or the kernel's.
  constexpr std::uint8_t kProtocol = RTPROT_KERNEL;
  message.put(FRA_PROTOCOL, std::span(&kProtocol, 1));
  check(socket_->request(message), "add a routing rule", {EEXIST});
}

void Routing::remove(const MarkRule& rule) {
  Message message(RTM_DELRULE, 0);
  describe(message, rule);
  check(socket_->request(message), "remove a routing rule", {ENOENT});
}

void Routing::add(const SourceRule& rule) {
  const Family family = rule.source.family();
  Message message(RTM_NEWRULE, NLM_F_CREATE | NLM_F_EXCL);
  message.header<fib_rule_hdr>() = {.family = netlink::address_family(family),
                                    .src_len = static_cast<std::uint8_t>(address_bits(family)),
                                    .action = FR_ACT_TO_TBL};
  message.put(FRA_PRIORITY, rule.table);
  message.put(FRA_SRC, rule.source);
  message.put(FRA_TABLE, rule.table);
  check(socket_->request(message), "add a routing rule", {EEXIST});
}

std::vector<Neighbor> Routing::permanent_neighbors() {
  return dump<ndmsg>(*socket_, RTM_GETNEIGH, read_permanent_neighbor);
}

void Routing::add(const Neighbor& neighbor) {
  Message message(RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_REPLACE);
  describe(message, neighbor.link, neighbor.address).ndm_state = NUD_PERMANENT;
  message.put(NDA_LLADDR, neighbor.mac.bytes);
  check(socket_->request(message), fmt::format("add the neighbour {}", neighbor.address));
}

void Routing::remove(const Neighbor& neighbor) {
  Message message(RTM_DELNEIGH, 0);
  describe(message, neighbor.link, neighbor.address);
  check(socket_->request(message), fmt::format("forget the neighbour {}", neighbor.address), {ENOENT});
}

void Routing::resolve_afresh(int link, const IpAddress& address) {
  remove(Neighbor{.link = link, .address = address});
  Message ask(RTM_NEWNEIGH, NLM_F_CREATE);
  describe(ask, link, address).ndm_flags = NTF_USE;
  check(socket_->request(ask), fmt::format("resolve the neighbour {}", address));
}

std::vector<NeighborProxy> Routing::proxies() {
  return dump(*socket_, RTM_GETNEIGH, read_our_proxy, ndmsg{.ndm_flags = NTF_PROXY});
}

void Routing::add(const NeighborProxy& proxy) {
  Message message(RTM_NEWNEIGH, NLM_F_CREATE);
  describe(message, proxy.link, proxy.address).ndm_flags = NTF_PROXY;
  message.put(NDA_PROTOCOL, std::span(&kOurProtocol, 1));
  check(socket_->request(message), fmt::format("be the proxy for {}", proxy.address));
}

void Routing::remove(const NeighborProxy& proxy) {
  Message message(RTM_DELNEIGH, 0);
  describe(message, proxy.link, proxy.address).ndm_flags = NTF_PROXY;
  check(socket_->request(message), fmt::format("stop being the proxy for {}", proxy.address),
        {ENOENT, ENODEV});
}

}  // namespace ovenbird::host
