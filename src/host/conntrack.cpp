#include "host/conntrack.hpp"

#include <unistd.h>

#include <vector>

#include "host/conntrack_tuple.hpp"
#include "host/openflow.hpp"
#include "host/sysctl.hpp"

namespace ovenbird::host {
namespace {

using netlink::Attribute;

// See nx_ct_flush_tlv_type in Open vSwitch's nicira-ext.h.
enum FlushProperty { kOriginalTuple = 0, kReplyTuple = 1, kZone = 2 };
enum TupleProperty { kSource = 0, kDestination = 1, kSourcePort = 2, kDestinationPort = 3 };

std::string tuple_property(FlushProperty type, const SocketAddress& source,
                           const SocketAddress& destination) {
  std::string fields;
  const auto add = [&](const SocketAddress& end, TupleProperty address, TupleProperty port) {
    std::string mapped = end.family() == Family::v4 ? std::string(10, '\0') + "\xff\xff" : "";
    mapped.append(end.address.bytes().begin(), end.address.bytes().end());
    if (!end.address.is_unspecified()) fields += property(address, mapped);
    if (end.port != 0) fields += property(port, big_endian(end.port));
  };
  add(source, kSource, kSourcePort);
  add(destination, kDestination, kDestinationPort);
  return fields.empty() ? "" : property(type, std::string(4, '\0') + fields);
}

constexpr std::size_t kManyPatterns = 256;

constexpr const char* kTableSize = "/proc/sys/net/netfilter/nf_conntrack_max";

int wanted_table_size() { return std::max(1 << 19, static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) << 15); }

bool is_table_size_fixed() { return access(kTableSize, F_OK) == 0 && access(kTableSize, W_OK) != 0; }

}  // namespace

std::string flush_message(const FlowPattern& pattern) {
  using namespace std::string_literals;
  const TrackedFlow& flow = pattern.flow;
  std::string body = "\x00\x00\x23\x20\x00\x00\x00\x20"s;  // Nicira's NXT_CT_FLUSH
  body += static_cast<char>(pattern.protocol.value_or(Protocol{}));
  body.append(7, '\0');
  body += tuple_property(kOriginalTuple, {flow.from}, flow.sent_to);
  body += tuple_property(kReplyTuple, flow.taken_to, {flow.seen_from});
  if (pattern.zone) body += property(kZone, big_endian(*pattern.zone));
  return "\x05\x04"s + big_endian(8 + body.size()) + std::string(4, '\0') + body;
}

std::set<FlowPattern> fewer_patterns(std::set<FlowPattern> patterns) {
  const std::size_t most_of_an_address = patterns.size() > kManyPatterns ? 4 : 32;
  for (const bool keeps_port : {true, false}) {
    std::map<SocketAddress, std::vector<FlowPattern>> groups;
    for (const FlowPattern& pattern : patterns) {
      const SocketAddress& to = pattern.flow.sent_to;
      if (!to.address.is_unspecified())
        groups[keeps_port ? to : SocketAddress{to.address}].push_back(pattern);
    }
    for (const auto& [to, group] : groups) {
      if (group.size() <= most_of_an_address) continue;
      for (const FlowPattern& pattern : group) patterns.erase(pattern);
      patterns.insert({{.sent_to = to}});
    }
  }
  return patterns;
}

// Its lines are like zone=7,limit=100,count=3.
std::map<std::string_view, std::int64_t> read_zone_counts(std::string_view answer) {
  constexpr std::string_view kStart = "nzone=";
  std::map<std::string_view, std::int64_t> counts;
  for (std::string_view line : split(answer, '\\')) {
    if (!line.starts_with(kStart)) continue;
    line.remove_prefix(kStart.size());
    if (const auto count = parse_integer(line.substr(line.rfind('=') + 1), 0, INT64_MAX))
      counts[line.substr(0, line.find(','))] = *count;
  }
  return counts;
}

int conntrack_size() {
  return std::max(read_sysctl(kTableSize).value_or(0), is_table_size_fixed() ? 0 : wanted_table_size());
}

void ensure_conntrack_size() {
  // 0 is no limit.
  if (read_sysctl(kTableSize).value_or(0) != 0) ensure_sysctl(kTableSize, conntrack_size());
}

void flush_udp_conntrack(FunctionRef<bool(const TrackedFlow&)> is_stale) {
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
