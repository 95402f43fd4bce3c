#include "host/connection_table.hpp"

#include <linux/netfilter/nf_conntrack_tcp.h>

#include "host/conntrack_tuple.hpp"

namespace ovenbird::host {
namespace {

bool is_syn_sent(netlink::Attribute protocol_info) {
  bool found = false;
  protocol_info.children([&](netlink::Attribute tcp) {
    if (tcp.type() != CTA_PROTOINFO_TCP) return;
    tcp.children([&](netlink::Attribute field) {
      found |= field.type() == CTA_PROTOINFO_TCP_STATE && field.bytes().front() == TCP_CONNTRACK_SYN_SENT;
    });
  });
  return found;
}

// What follows `name` up to the next comma or bracket.
std::string_view value_after(std::string_view text, std::string_view name) {
  const std::size_t at = text.find(name);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + name.size());
  return text.substr(0, text.find_first_of(",)\""));
}

// Such as tcp,orig=(src=10.0.0.3,dst=10.96.0.1,sport=4000,dport=80),reply=(src=10.0.1.4,dst=10.0.0.3,
// sport=8080,dport=4000),zone=7,mark=2,protoinfo=(state=ESTABLISHED).
std::optional<TrackedConnection> read_listed(std::string_view line) {
  const std::size_t reply_at = line.find(",reply=(");
  if (reply_at == std::string_view::npos) return std::nullopt;
  const std::string_view original = line.substr(0, reply_at);
  const std::string_view rest = line.substr(reply_at);
  const auto source = IpAddress::parse(value_after(original, "src="));
  const auto destination = IpAddress::parse(value_after(original, "dst="));
  const auto replier = IpAddress::parse(value_after(rest, "src="));
  if (!source || !destination || !replier) return std::nullopt;
  const auto number = [](std::string_view text, std::string_view name) {
    return static_cast<std::uint16_t>(parse_integer(value_after(text, name), 0, UINT16_MAX).value_or(0));
  };
  const std::string_view name = line.substr(0, line.find(','));
  const auto with_ports = parse_protocol(name);
  const auto protocol = with_ports         ? static_cast<std::int64_t>(*with_ports)
                        : name == "icmp"   ? std::int64_t{IPPROTO_ICMP}
                        : name == "icmpv6" ? std::int64_t{IPPROTO_ICMPV6}
                                           : parse_integer(name, 0, UINT8_MAX).value_or(0);
  return TrackedConnection{
      .zone = number(rest, ",zone="),
      .sent = {*source, {*destination, number(original, "dport=")}, static_cast<std::uint8_t>(protocol)},
      .source_port = number(original, "sport="),
      .taken_to = {*replier, number(rest, "sport=")},
      .mark =
          static_cast<std::uint32_t>(parse_integer(value_after(rest, ",mark="), 0, UINT32_MAX).value_or(0)),
      .is_unanswered = value_after(rest, "state=") == "SYN_SENT"};
}

}  // namespace

void read_kernel_connections(ConnectionVisitor visit) {
  netlink::Socket socket(NETLINK_NETFILTER);
  netlink::Message dump(conntrack_message(IPCTNL_MSG_CT_GET), NLM_F_DUMP);
  dump.header<nfgenmsg>();
  const int error = socket.request(dump, [&](const nlmsghdr& message) {
    TrackedConnection connection;
    netlink::read<nfgenmsg>(message, [&](netlink::Attribute attribute) {
      if (attribute.type() == CTA_TUPLE_ORIG) {
        const Tuple sent = read_tuple(attribute);
        connection.sent = {sent.source.address, sent.destination, sent.protocol};
        connection.source_port = sent.source.port;
      }
      if (attribute.type() == CTA_TUPLE_REPLY) connection.taken_to = read_tuple(attribute).source;
      if (attribute.type() == CTA_ZONE) connection.zone = ntohs(attribute.u16());
      if (attribute.type() == CTA_MARK) connection.mark = ntohl(attribute.u32());
      if (attribute.type() == CTA_PROTOINFO) connection.is_unanswered = is_syn_sent(attribute);
    });
    visit(connection);
  });
  netlink::check(error, "read the connection table");
}

void read_listed_connections(std::string_view answer, ConnectionVisitor visit) {
  // Each line but the first begins with the n of the \n before it.
  for (const std::string_view line : split(answer, '\\')) {
    if (const auto connection = read_listed(line.substr(1))) visit(*connection);
  }
}

}  // namespace ovenbird::host
