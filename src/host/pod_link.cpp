#include "host/pod_link.hpp"

#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/nsfs.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "host/routing.hpp"
#include "host/sysctl.hpp"

namespace ovenbird::host {
namespace {

Fd own_namespace() {
  Fd own(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
  if (!own) fail_errno("cannot open the host's network namespace");
  return own;
}

// Keeps the calling thread in another network namespace while it lives.
class ScopedNetns {
 public:
  explicit ScopedNetns(const Fd& target) : home_(own_namespace()) {
    if (setns(target.get(), CLONE_NEWNET) != 0) fail_errno("cannot enter the pod's network namespace");
  }
  ScopedNetns(const ScopedNetns&) = delete;
  ~ScopedNetns() {
    // A thread left in the pod's namespace would do the host's work there.
    if (setns(home_.get(), CLONE_NEWNET) != 0) std::abort();
  }

 private:
  Fd home_;
};

Link require_link(Routing& routing, const std::string& name) {
  if (auto link = routing.link(name)) return std::move(*link);
  fail("the interface {} is missing", name);
}

// With its index added, the table of a link's source routes.
constexpr std::uint32_t kFirstLinkTable = 1000;

Route route_for(const PodLink& link, const PodLink::Path& path, int index, std::uint32_t table) {
  Route route{.destination = path.destination, .link = index, .table = table, .metric = path.metric};
  if (path.gateway.is_unspecified()) {
    route.scope = RT_SCOPE_LINK;
    return route;
  }
  route.gateway = path.gateway;
  const auto& missing = table == RT_TABLE_MAIN ? link.unrouted : std::vector<Subnet>();
  if (!path.gateway.is_link_local() &&
      (!any_contains(link.addresses, path.gateway) || any_contains(missing, path.gateway)))
    route.flags = RTNH_F_ONLINK;
  return route;
}

void configure_pod_end(const PodLink& wanted) {
  Routing routing;
  const Link link = require_link(routing, wanted.pod_name);
  if (first_of(wanted.addresses, Family::v6) != nullptr) {
    ensure_sysctl(link_sysctl(Family::v6, link.name, "disable_ipv6"), 0);
    ensure_sysctl(link_sysctl(Family::v6, link.name, "accept_dad"), 0);
    ensure_sysctl(link_sysctl(Family::v6, link.name, "accept_ra"), 0);
  }
  if (wanted.software_checksums) turn_off_checksum_offload(link.name);
  // This sysctl applies to IPv6 too.
  if (wanted.probes_path_mtu) ensure_sysctl("/proc/sys/net/ipv4/tcp_mtu_probing", 1);
  routing.set_up(link);
  const std::uint32_t table = kFirstLinkTable + link.index;
  for (const Subnet& address : wanted.addresses) {
    const std::uint32_t flags = contains(wanted.unrouted, address) ? IFA_F_NOPREFIXROUTE : 0;
    routing.add(Address{.link = link.index, .subnet = address, .flags = flags});
    if (!wanted.source_routes.empty()) routing.add(SourceRule{address.address, table});
  }
  for (const PodLink::Path& path : wanted.source_routes)
    routing.add(route_for(wanted, path, link.index, table));
  for (const PodLink::Path& path : wanted.routes)
    routing.add(route_for(wanted, path, link.index, RT_TABLE_MAIN));
}

}  // namespace

void turn_off_checksum_offload(const std::string& name) {
  const Fd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ethtool_value off{.cmd = ETHTOOL_STXCSUM, .data = 0};
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_data = reinterpret_cast<char*>(&off);
  if (ioctl(socket.get(), SIOCETHTOOL, &request) != 0)
    fail_errno("cannot turn off checksum offload on {}", name);
}

void check_pod_namespace(const Fd& pod_namespace) {
  if (ioctl(pod_namespace.get(), NS_GET_NSTYPE) != CLONE_NEWNET) fail("it is not a network namespace");
  struct stat pod{};
  struct stat own{};
  if (fstat(pod_namespace.get(), &pod) != 0 || fstat(own_namespace().get(), &own) != 0)
    fail_errno("cannot examine it");
  if (pod.st_dev == own.st_dev && pod.st_ino == own.st_ino) fail("it is the host's own network namespace");
}

bool has_link(const Fd& pod_namespace, const std::string& name) {
  const ScopedNetns in_pod(pod_namespace);
  return Routing().link(name).has_value();
}

void create_pod_link(const Fd& pod_namespace, const PodLink& link) {
  Routing routing;
  routing.add_veth({.name = link.host_name, .mtu = link.mtu},
                   {.name = link.pod_name, .mac = link.mac, .mtu = link.mtu}, pod_namespace.get());
  const Link host_end = require_link(routing, link.host_name);
  ignore_frames_of(link.host_name);
  routing.set_up(host_end);
  const ScopedNetns in_pod(pod_namespace);
  configure_pod_end(link);
}

void verify_pod_link(const Fd& pod_namespace, const PodLink& link) {
  Routing host_routing;
  const Link host_end = require_link(host_routing, link.host_name);
  const ScopedNetns in_pod(pod_namespace);
  Routing routing;
  const Link pod_end = require_link(routing, link.pod_name);
  if (pod_end.parent != host_end.index) fail("{} is not the peer of {}", pod_end.name, host_end.name);
  if (!pod_end.up || !host_end.up) fail("{} is down", (pod_end.up ? host_end : pod_end).name);

  const std::vector<Address> addresses = routing.addresses();
  for (const Subnet& wanted : link.addresses) {
    const auto matches = [&](const Address& address) {
      return address.link == pod_end.index && address.subnet == wanted;
    };
    if (std::ranges::none_of(addresses, matches)) fail("{} has lost the address {}", pod_end.name, wanted);
  }
  const std::vector<Route> routes = routing.routes();
  for (const PodLink::Path& wanted : link.routes) {
    const auto matches = [&](const Route& route) {
      return route.destination == wanted.destination &&
             route.gateway_on(pod_end.index).value_or(IpAddress(wanted.gateway.family())) == wanted.gateway;
    };
    if (std::ranges::none_of(routes, matches))
      fail("{} has lost the route to {}", pod_end.name, wanted.destination);
  }
}

}  // namespace ovenbird::host
