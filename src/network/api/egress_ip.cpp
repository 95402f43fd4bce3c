#include "network/api/egress_ip.hpp"

#include "base/containers.hpp"
#include "network/api/view_reading.hpp"

namespace ovenbird::network {
namespace {

void read_item(JsonValue object, std::vector<EgressIp::Item>& items) {
  const auto [node, text] = object.texts({"node", "egressIP"});
  if (const auto address = IpAddress::parse(text)) items.push_back({std::string(node), *address});
}

void read_failover(JsonValue object, std::vector<EgressIp::Failover>& failovers) {
  const auto [node, boot_id, time] = object.texts({"node", "bootID", "time"});
  failovers.push_back({std::string(node), std::string(boot_id), std::string(time)});
}

// A mistyped address must not let pods out, so it counts for the family that it looks like.
PerFamily<bool> families_in(const std::vector<std::string>& addresses) {
  PerFamily<bool> listed;
  for (const std::string& text : addresses) {
    if (text.contains(':') || text.contains('.')) listed[text.contains(':') ? Family::v6 : Family::v4] = true;
  }
  return addresses.empty() || listed.v4 || listed.v6 ? listed : PerFamily<bool>{true, true};
}

}  // namespace

EgressIp EgressIp::read(JsonValue object, kube::Head& head) {
  EgressIp view;
  bool lists_readably = true;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata" && field == "creationTimestamp") view.created = value.text();
    note_ignored(section, field, value, view.ignored);
    // An unreadable namespaceSelector makes the whole object unreadable.
    if (section == "spec" && field == "namespaceSelector")
      view.selection.namespaces = kube::Selector::read(value);
    try {
      if (section == "spec" && field == "egressIPs")
        value.elements([&](JsonValue item) { view.addresses.emplace_back(item.text()); });
      if (section == "spec" && field == "podSelector") view.selection.pods = kube::Selector::read(value);
      if (section == "status" && field == "items")
        value.elements([&](JsonValue item) { read_item(item, view.items); });
      if (section == "status" && field == "recentFailovers")
        value.elements([&](JsonValue item) { read_failover(item, view.failovers); });
    } catch (const Error& error) {
      view.problem =
          fmt::format("its {} cannot be read, so what it may select is dropped: {}", field, error.what());
      lists_readably &= field != "egressIPs";
    }
  });
  view.uid = head.uid;
  view.resource_version = head.resource_version;
  view.families = lists_readably ? families_in(view.addresses) : PerFamily<bool>{true, true};
  sort_unique(view.items);
  if (!view.problem.empty()) {
    view.addresses.clear();
    view.items.clear();
  }
  return view;
}

const EgressIp::Item* EgressIp::item_on(const std::string& node) const {
  const auto found = std::ranges::find(items, node, &Item::node);
  return found != items.end() ? &*found : nullptr;
}

}  // namespace ovenbird::network
