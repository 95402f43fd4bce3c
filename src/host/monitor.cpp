#include "host/monitor.hpp"

#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>

#include "base/stream.hpp"
#include "host/netlink.hpp"
#include "host/nftables.hpp"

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

void monitor_nftables(Loop& loop, std::function<void(bool)> on_change) {
  const auto socket = std::make_shared<netlink::Socket>(NETLINK_NETFILTER, 1U << (NFNLGRP_NFTABLES - 1));
  watch_descriptor(loop, socket->fd(), [socket, on_change = std::move(on_change)] {
    bool is_foreign = false;
    const bool complete = socket->drain([&](const nlmsghdr& message) {
      if (NFNL_MSG_TYPE(message.nlmsg_type) == NFT_MSG_NEWGEN) return;
      // Tables, chains, rules, sets and elements all have their table's name under this number.
      netlink::read<nfgenmsg>(message, [&](netlink::Attribute attribute) {
        if (attribute.type() == NFTA_TABLE_NAME) is_foreign |= !is_our_table(attribute.text());
      });
    });
    on_change(is_foreign || !complete);
  });
}

}  // namespace ovenbird::host
