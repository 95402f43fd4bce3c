#include "host/monitor.hpp"

#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>

#include "base/stream.hpp"
#include "host/netlink.hpp"

namespace ovenbird::host {

void monitor(Loop& loop, std::function<void(const LinkEvent&)> on_event) {
  const auto socket = std::make_shared<netlink::Socket>(
      NETLINK_ROUTE, RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR | RTMGRP_IPV4_ROUTE |
                         RTMGRP_IPV6_ROUTE | RTMGRP_IPV4_RULE | 1U << (RTNLGRP_IPV6_RULE - 1));
  watch_descriptor(loop, socket->fd(), [socket, on_event = std::move(on_event)] {
    const bool complete = socket->drain([&](const nlmsghdr& message) {
      LinkEvent event;
      if (message.nlmsg_type == RTM_NEWLINK || message.nlmsg_type == RTM_DELLINK) {
        const auto& header = netlink::read<ifinfomsg>(message, [&](netlink::Attribute attribute) {
          if (attribute.type() == IFLA_IFNAME) event.name = attribute.text();
        });
        // With another family, the link only left a bridge.
        event.removed = message.nlmsg_type == RTM_DELLINK && header.ifi_family == AF_UNSPEC;
      }
      on_event(event);
    });
    if (!complete) on_event({});
  });
}

void monitor_nftables(Loop& loop, std::function<void()> on_change) {
  const auto socket = std::make_shared<netlink::Socket>(NETLINK_NETFILTER, 1U << (NFNLGRP_NFTABLES - 1));
  watch_descriptor(loop, socket->fd(), [socket, on_change = std::move(on_change)] {
    socket->drain([](const nlmsghdr&) {});
    on_change();
  });
}

}  // namespace ovenbird::host
