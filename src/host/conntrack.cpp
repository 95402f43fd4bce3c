#include "host/conntrack.hpp"

#include <arpa/inet.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_conntrack.h>

#include <vector>

#include "base/process.hpp"
#include "host/netlink.hpp"

namespace ovenbird::host {
namespace {

using netlink::Attribute;

struct Tuple {
  SocketAddress source;
  SocketAddress destination;
  std::uint8_t protocol = 0;
};

Tuple read_tuple(Attribute attribute) {
  Tuple tuple;
  attribute.children([&](Attribute part) {
    if (part.type() != CTA_TUPLE_IP && part.type() != CTA_TUPLE_PROTO) return;
    part.children([&](Attribute field) {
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

// In ovs-ofctl's syntax.
std::string tuple_text(std::optional<Protocol> protocol, const SocketAddress& source,
                       const SocketAddress& destination) {
  std::vector<std::string> fields;
  if (protocol) fields.push_back(fmt::format("ct_nw_proto={}", static_cast<int>(*protocol)));
  for (const auto& [end, at] : {std::pair("src", source), std::pair("dst", destination)}) {
    if (!at.address.is_unspecified())
      fields.push_back(fmt::format("ct_{}_{}={}", by_family(at.family(), "nw", "ipv6"), end, at.address));
    if (at.port != 0) fields.push_back(fmt::format("ct_tp_{}={}", end, at.port));
  }
  return join(fields, ",");
}

}  // namespace

void forget_switched_flows(const std::string& socket_path, const FlowPattern& pattern) {
  const TrackedFlow& flow = pattern.flow;
  Command command{.arguments = {"ovs-ofctl", "ct-flush", "unix:" + socket_path}};
  if (pattern.zone) command.arguments.push_back(fmt::format("zone={}", *pattern.zone));
  command.arguments.push_back(tuple_text(pattern.protocol, {flow.from}, flow.sent_to));
  command.arguments.push_back(tuple_text(pattern.protocol, flow.taken_to, {flow.seen_from}));
  run_command(command);
}

void forget_udp_flows(FunctionRef<bool(const TrackedFlow&)> is_stale) {
  netlink::Socket socket(NETLINK_NETFILTER);
  netlink::Message dump(conntrack_message(IPCTNL_MSG_CT_GET), NLM_F_DUMP);
  dump.header<nfgenmsg>();
  std::vector<std::pair<std::uint8_t, std::vector<std::uint8_t>>> stale;
  const int error = socket.request(dump, [&](const nlmsghdr& message) {
    std::optional<Attribute> original;
    Tuple reply;
    bool is_hosts = true;
    const auto& header = netlink::read<nfgenmsg>(message, [&](Attribute attribute) {
      if (attribute.type() == CTA_TUPLE_ORIG) original = attribute;
      if (attribute.type() == CTA_TUPLE_REPLY) reply = read_tuple(attribute);
      // The other zones are Open vSwitch's.
      if (attribute.type() == CTA_ZONE) is_hosts = attribute.u16() == 0;
    });
    if (!original || !is_hosts || reply.protocol != IPPROTO_UDP) return;
    const Tuple sent = read_tuple(*original);
    if (is_stale({sent.source.address, sent.destination, reply.destination.address, reply.source})) {
      stale.emplace_back(header.nfgen_family,
                         std::vector(original->bytes().begin(), original->bytes().end()));
    }
  });
  netlink::check(error, "read the connection table");

  for (const auto& [family, tuple] : stale) {
    netlink::Message remove(conntrack_message(IPCTNL_MSG_CT_DELETE), 0);
    remove.header<nfgenmsg>().nfgen_family = family;
    remove.put(CTA_TUPLE_ORIG | NLA_F_NESTED, tuple);
    netlink::check(socket.request(remove), "delete a stale UDP flow", {ENOENT});
  }
}

}  // namespace ovenbird::host
