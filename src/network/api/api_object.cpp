#include "network/api/api_object.hpp"

#include "base/timestamp.hpp"
#include "network/api/view_reading.hpp"

namespace ovenbird::network {

ApiObject ApiObject::read(JsonValue object, kube::Head& head) { return {.whole = read_whole(object, head)}; }

json::object ApiObject::part(std::initializer_list<std::string_view> path) const {
  const json::value* found = find_value(whole, path);
  return found != nullptr ? as_object(*found) : json::object();
}

json::object ApiObject::controller() const {
  for (const json::value& owner : find_array(whole, {"metadata", "ownerReferences"})) {
    if (const json::value* is_it = find_value(as_object(owner), {"controller"});
        is_it != nullptr && *is_it == true)
      return owner.get_object();
  }
  return {};
}

kube::Write ApiObject::patch(const kube::Resource& kind, json::object changes,
                             std::string_view subresource) const {
  changes.emplace("metadata", json::object()).first->value().as_object()["resourceVersion"] =
      text({"metadata", "resourceVersion"});
  return kube::Write::patch(kind, key, std::move(changes), subresource);
}

std::optional<kube::Write> ApiObject::with_status(const kube::Resource& kind,
                                                  const std::vector<Condition>& conditions,
                                                  json::object fields) const {
  // A condition's time has no fraction.
  const std::string now = format_timestamp(std::chrono::system_clock::now()).substr(0, 19) + "Z";
  json::array all = find_array(whole, {"status", "conditions"});
  for (const Condition& each : conditions) {
    const char* status = each.holds ? "True" : "False";
    auto* const found = std::ranges::find_if(all, [&](const json::value& present) {
      return find_text(as_object(present), {"type"}) == each.type;
    });
    const bool stays = found != all.end() && find_text(found->get_object(), {"status"}) == status;
    const std::string since = stays ? find_text(found->get_object(), {"lastTransitionTime"}) : now;
    (found != all.end() ? *found : all.emplace_back(nullptr)) =
        json::object{{"type", each.type},
                     {"status", status},
                     {"reason", each.reason},
                     {"message", each.message},
                     {"observedGeneration", find_integer(whole, {"metadata", "generation"})},
                     {"lastTransitionTime", since}};
  }
  if (!all.empty()) fields["conditions"] = std::move(all);
  json::object present = part({"status"});
  if (std::ranges::all_of(fields, [&](const auto& field) { return present[field.key()] == field.value(); }))
    return std::nullopt;
  return patch(kind, json::object{{"status", std::move(fields)}}, "/status");
}

}  // namespace ovenbird::network
