#include "network/flows/flow.hpp"

#include <netinet/in.h>

#include <ctime>

#include "base/error.hpp"

namespace ovenbird::network {
namespace {

json::array encode_end(const FlowEnd& end) {
  return {static_cast<int>(end.kind), end.address.str(), end.name_space.str(), end.name.str(),
          end.workload.str()};
}

const json::array& parts_of(const json::value& encoded, std::size_t count) {
  if (!encoded.is_array() || encoded.get_array().size() < count) fail("a flow is malformed");
  return encoded.get_array();
}

template <class T>
T number_up_to(const json::value& value, std::int64_t most = std::numeric_limits<T>::max()) {
  if (!value.is_int64() || value.get_int64() < 0 || value.get_int64() > most) fail("a flow has a bad number");
  return static_cast<T>(value.get_int64());
}

FlowEnd decode_end(const json::value& encoded) {
  const json::array& parts = parts_of(encoded, 5);
  return {as_text(parts[2]), as_text(parts[3]), as_text(parts[4]),
          number_up_to<FlowEnd::Kind>(parts[0], static_cast<int>(FlowEnd::Kind::service)),
          IpAddress::from(as_text(parts[1]))};
}

}  // namespace

std::string FlowEnd::str() const {
  if (kind == Kind::address) return address.str();
  if (kind == Kind::node) return "node/" + name.str();
  return fmt::format("{}/{}/{}", kind == Kind::pod ? "pod" : "svc", name_space.str(), name.str());
}

std::string FlowEnd::group() const {
  return kind == Kind::pod ? workload_name(name_space, name.str(), workload.str()) : str();
}

std::string workload_name(const Symbol& name_space, std::string_view pod, std::string_view workload) {
  const std::size_t slash = workload.find('/');
  if (slash == std::string_view::npos) return fmt::format("pod/{}/{}", name_space.str(), pod);
  return fmt::format("{}/{}{}", workload.substr(0, slash), name_space.str(), workload.substr(slash));
}

Second current_second() { return static_cast<Second>(std::time(nullptr)); }

FlowCount& FlowCount::operator+=(const FlowCount& other) {
  if (other.count == 0) return *this;
  first = count == 0 ? other.first : std::min(first, other.first);
  last = std::max(last, other.last);
  count += std::min(other.count, UINT32_MAX - count);
  return *this;
}

bool FlowFilter::matches(const Flow& flow) const {
  const auto is_wanted = [&](const FlowEnd& end) {
    const std::string_view workload = end.workload.view();
    return (name_space.empty() || end.name_space == name_space) &&
           (pod.empty() || (end.kind == FlowEnd::Kind::pod &&
                            (end.name.view() == pod || workload.substr(workload.find('/') + 1) == pod)));
  };
  return (flow.is_dropped() ? has_dropped : has_allowed) &&
         (is_wanted(flow.source) || is_wanted(flow.destination));
}

std::string ip_protocol_name(std::uint8_t protocol) {
  if (contains(kProtocols, Protocol{protocol})) return protocol_name(Protocol{protocol});
  return protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6 ? "icmp" : std::to_string(protocol);
}

json::array encode_flow(const Flow& flow, const FlowCount& count) {
  return {encode_end(flow.source),  encode_end(flow.destination),
          flow.service.str(),       int{flow.protocol},
          int{flow.port},           flow.is_hint ? 1 : 0,
          flow.cause.reason.str(),  flow.cause.objects.str(),
          flow.cause.rule.str(),    std::int64_t{count.first},
          std::int64_t{count.last}, std::int64_t{count.count},
          flow.network.view()};
}

std::pair<Flow, FlowCount> decode_flow(const json::value& encoded) {
  const json::array& parts = parts_of(encoded, 12);
  const auto number = [&](std::size_t at) { return number_up_to<std::uint32_t>(parts[at]); };
  return {{decode_end(parts[0]),
           decode_end(parts[1]),
           as_text(parts[2]),
           number_up_to<std::uint8_t>(parts[3]),
           number_up_to<std::uint16_t>(parts[4]),
           number(5) != 0,
           {as_text(parts[6]), as_text(parts[7]), as_text(parts[8])},
           // An agent of an earlier release sends none.
           parts.size() > 12 ? as_text(parts[12]) : ""},
          {number(9), number(10), number(11)}};
}

}  // namespace ovenbird::network
