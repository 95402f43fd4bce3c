#include "host/uplink_record.hpp"

#include <algorithm>
#include <boost/json/value_from.hpp>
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
// The record has this suffix while it is being restored, so that the next run finishes one that is cut short.
constexpr const char* kRestoring = ".restoring";

std::string text_of(const std::optional<IpAddress>& address) { return address ? address->str() : ""; }

json::object address_json(const Address& address) {
  return {{"subnet", address.subnet.str()},
          {"peer", text_of(address.peer)},
          {"broadcast", text_of(address.broadcast)},
          {"flags", address.flags},
          {"scope", address.scope},
          {"metric", address.metric},
          {"validFor", address.valid_for},
          {"preferredFor", address.preferred_for}};
}

json::object route_json(const Route& route) {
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

struct Record {
  std::string nic;
  int bridge_index = 0;
  LinkState state;
};

Record parse_record(const std::string& text) {
  const json::object fields = parse_object(text);
  if (find_integer(fields, {"format"}) != kRecordFormat) fail("it is of another format");
  Record record{.nic = find_text(fields, {"nic"})};
  read_number(fields, "bridgeIndex", record.bridge_index);
  for (const json::value& each : find_array(fields, {"addresses"}))
    record.state.addresses.push_back(address_from(as_object(each)));
  for (const json::value& each : find_array(fields, {"routes"}))
    record.state.routes.push_back(route_from(as_object(each)));
  return record;
}

// One by one, so that a route which the kernel refuses costs no other.
void put_back(Routing& routing, const Record& record, const Link& to) {
  log::warning("the bridge of {} was deleted or taken down, so its addresses and routes are put back on {}",
               record.nic, to.name);
  const auto add = [&](const LinkState& one) {
    try {
      one.add_to(routing, record.bridge_index, to);
    } catch (const Error& error) {
      log::warning("{}", error.what());
    }
  };
  for (const Address& address : record.state.addresses) {
    if (address.subnet.family() == Family::v6)
      ensure_sysctl(link_sysctl(Family::v6, to.name, "disable_ipv6"), 0);
    add({.addresses = {address}});
  }
  for (const Route& route : record.state.routes) add({.routes = {route}});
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
                            {"addresses", json::value_from(transformed(state.addresses, address_json))},
                            {"routes", json::value_from(transformed(state.routes, route_json))}};
  replace_file(path, json::serialize(record) + "\n", 0600);
}

bool has_uplink_record(const std::string& path) {
  return std::filesystem::exists(path) || std::filesystem::exists(path + kRestoring);
}

bool restore_uplink(Routing& routing, const std::string& path) {
  if (!has_uplink_record(path)) return false;
  const std::string begun = path + kRestoring;
  const bool resumes = std::filesystem::exists(begun);
  bool restored = false;
  try {
    const Record record = parse_record(read_file(resumes ? begun : path));
    const auto bridge = routing.link(record.bridge_index);
    if (!resumes && bridge && bridge->up) return false;
    const auto nic = routing.link(record.nic);
    if (!nic) fail("its NIC is gone");
    // The addresses were returned to the NIC, so the record is out of date.
    const bool was_released = std::ranges::any_of(
        LinkState::read(routing, *nic).addresses,
        [&](const Address& has) { return contains(record.state.addresses, has.subnet, &Address::subnet); });
    if (resumes || !was_released) {
      if (!resumes) std::filesystem::rename(path, begun);
      put_back(routing, record, bridge ? *bridge : *nic);
      restored = true;
    }
  } catch (const Error& error) {
    log::warning("cannot restore the uplink from {}: {}", path, error.what());
  }
  std::filesystem::remove(path);
  std::filesystem::remove(begun);
  return restored;
}

}  // namespace ovenbird::host
