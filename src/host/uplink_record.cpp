#include "host/uplink_record.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "host/sysctl.hpp"
#include "host/takeover.hpp"

namespace ovenbird::host {
namespace {

constexpr int kRecordFormat = 1;

std::string text_of(const std::optional<IpAddress>& address) { return address ? address->str() : ""; }

json::object to_json(const Address& address) {
  return {{"subnet", address.subnet.str()},
          {"peer", text_of(address.peer)},
          {"broadcast", text_of(address.broadcast)},
          {"flags", address.flags},
          {"scope", address.scope},
          {"metric", address.metric},
          {"validFor", address.valid_for},
          {"preferredFor", address.preferred_for}};
}

json::object to_json(const Route& route) {
  json::array details;
  for (const auto& [type, bytes] : route.details)
    details.push_back({{"type", type}, {"bytes", json::array(bytes.begin(), bytes.end())}});
  return {{"destination", route.destination.str()},
          {"link", route.link},
          {"gateway", text_of(route.gateway)},
          {"source", text_of(route.source)},
          {"table", route.table},
          {"metric", route.metric},
          {"protocol", route.protocol},
          {"scope", route.scope},
          {"flags", route.flags},
          {"validFor", route.valid_for},
          {"details", std::move(details)}};
}

template <class T>
void read_number(const json::object& object, std::string_view key, T& into) {
  into = static_cast<T>(find_integer(object, {key}));
}

Address address_from(const json::object& object) {
  Address address{.subnet = Subnet::from(find_text(object, {"subnet"})),
                  .peer = IpAddress::parse(find_text(object, {"peer"})),
                  .broadcast = IpAddress::parse(find_text(object, {"broadcast"}))};
  read_number(object, "flags", address.flags);
  read_number(object, "scope", address.scope);
  read_number(object, "metric", address.metric);
  read_number(object, "validFor", address.valid_for);
  read_number(object, "preferredFor", address.preferred_for);
  return address;
}

Route route_from(const json::object& object) {
  Route route{.destination = Subnet::from(find_text(object, {"destination"})),
              .gateway = IpAddress::parse(find_text(object, {"gateway"})),
              .source = IpAddress::parse(find_text(object, {"source"}))};
  read_number(object, "link", route.link);
  read_number(object, "table", route.table);
  read_number(object, "metric", route.metric);
  read_number(object, "protocol", route.protocol);
  read_number(object, "scope", route.scope);
  read_number(object, "flags", route.flags);
  read_number(object, "validFor", route.valid_for);
  for (const json::value& detail : find_array(object, {"details"})) {
    auto& bytes = route.details[static_cast<std::uint16_t>(find_integer(as_object(detail), {"type"}))];
    for (const json::value& byte : find_array(as_object(detail), {"bytes"}))
      bytes.push_back(byte.is_int64() ? static_cast<std::uint8_t>(byte.get_int64()) : 0);
  }
  return route;
}

template <class T>
json::array to_json_array(const std::vector<T>& items) {
  json::array out;
  for (const T& item : items) out.push_back(to_json(item));
  return out;
}

}  // namespace

void record_uplink(Routing& routing, const Uplink& uplink, const std::string& path) {
  const auto bridge = routing.link(uplink.bridge);
  if (!bridge || !bridge->up) return;
  const LinkState state = LinkState::read(routing, *bridge);
  // A link that is being deleted goes down before it loses anything.
  const bool is_whole = routing.link(bridge->index).value_or(Link()).up;
  if (!is_whole || state.addresses.empty()) return;
  const json::object record{{"format", kRecordFormat},
                            {"nic", uplink.name},
                            {"bridgeIndex", bridge->index},
                            {"addresses", to_json_array(state.addresses)},
                            {"routes", to_json_array(state.routes)}};
  replace_file(path, json::serialize(record) + "\n", 0600);
}

bool restore_uplink(Routing& routing, const std::string& path) {
  if (!std::filesystem::exists(path)) return false;
  try {
    const json::object record = parse_object(read_file(path));
    if (find_integer(record, {"format"}) != kRecordFormat) fail("it is of another format");
    const auto index = static_cast<int>(find_integer(record, {"bridgeIndex"}));
    const auto bridge = routing.link(index);
    if (bridge && bridge->up) return false;

    const auto nic = routing.link(find_text(record, {"nic"}));
    if (!nic) fail("its NIC is gone");
    LinkState lost;
    for (const json::value& each : find_array(record, {"addresses"}))
      lost.addresses.push_back(address_from(as_object(each)));
    for (const json::value& each : find_array(record, {"routes"}))
      lost.routes.push_back(route_from(as_object(each)));
    // The NIC has had them back, and what it has now is newer.
    const bool was_released =
        std::ranges::any_of(LinkState::read(routing, *nic).addresses, [&](const auto& has) {
          return std::ranges::find(lost.addresses, has.subnet, &Address::subnet) != lost.addresses.end();
        });
    if (!was_released) {
      const Link& to = bridge ? *bridge : *nic;
      const auto is_ipv6 = [](const Address& address) { return address.subnet.family() == Family::v6; };
      if (std::ranges::any_of(lost.addresses, is_ipv6))
        ensure_sysctl(link_sysctl(Family::v6, to.name, "disable_ipv6"), 0);
      lost.add_to(routing, index, to);
      log::warning(
          "the bridge of {} was deleted or taken down, so its addresses and routes are put back on {}",
          nic->name, to.name);
    }
    std::filesystem::remove(path);
    return !was_released;
  } catch (const Error& error) {
    log::warning("cannot restore the uplink from {}: {}", path, error.what());
    std::filesystem::remove(path);
    return false;
  }
}

}  // namespace ovenbird::host
