#pragma once

#include <arpa/inet.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_conntrack.h>

#include "base/transport.hpp"
#include "host/netlink.hpp"

// One direction of a connection, as the kernel's connection table gives it.
namespace ovenbird::host {

struct Tuple {
  SocketAddress source;
  SocketAddress destination;
  std::uint8_t protocol = 0;
};

inline Tuple read_tuple(netlink::Attribute attribute) {
  Tuple tuple;
  attribute.children([&](netlink::Attribute part) {
    if (part.type() != CTA_TUPLE_IP && part.type() != CTA_TUPLE_PROTO) return;
    part.children([&](netlink::Attribute field) {
      const int type = field.type();
      if (part.type() == CTA_TUPLE_IP) {
        const bool is_source = type == CTA_IP_V4_SRC || type == CTA_IP_V6_SRC;
        (is_source ? tuple.source : tuple.destination).address = field.address().value_or(IpAddress());
      } else if (type == CTA_PROTO_NUM) {
        tuple.protocol = field.bytes().front();
      } else if (type == CTA_PROTO_SRC_PORT || type == CTA_PROTO_DST_PORT) {
        (type == CTA_PROTO_SRC_PORT ? tuple.source : tuple.destination).port = ntohs(field.u16());
      }
    });
  });
  return tuple;
}

constexpr std::uint16_t conntrack_message(int type) { return NFNL_SUBSYS_CTNETLINK << 8 | type; }

}  // namespace ovenbird::host
