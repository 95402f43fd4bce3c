#include "operators/pass.hpp"

#include "base/containers.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "operators/drift.hpp"

namespace ovenbird::operators {

std::string KindDefinition::app_name() const { return lower_case(kind->kind); }

Pass::Pass(const KindDefinition& definition, const Document& resource, ClusterReader& cluster, Timestamp now)
    : definition_(definition),
      resource_(resource),
      cluster_(cluster),
      now_(now),
      status_(resource["status"].object()) {}

Plan Pass::run(const KindDefinition& definition, const Document& resource, ClusterReader& cluster,
               Timestamp now) {
  Pass pass(definition, resource, cluster, now);
  try {
    (resource.is_ending() ? definition.finalize : definition.reconcile)(pass);
  } catch (const Error& error) {
    if (pass.plan_.steps.empty()) throw;
    pass.lacks(pass.error_reason_, error.what());
    pass.plan_.failed = true;
    pass.plan_.steps.back().events.clear();
    pass.warn(pass.error_reason_, error.what());
    const std::size_t count = pass.plan_.steps.size();
    pass.status_ = count > 1 ? pass.plan_.steps[count - 2].status : resource["status"].object();
  }
  pass.close_step();
  return std::move(pass.plan_);
}

std::string Pass::name(std::string_view suffix) const {
  return suffix.empty() ? resource_.name() : fmt::format("{}-{}", resource_.name(), suffix);
}

json::object Pass::selector(std::string_view component) const {
  json::object out{{kNameLabel, definition_.app_name()}, {kInstanceLabel, name()}};
  set_text(out, kComponentLabel, component);
  return out;
}

json::object Pass::labels(std::string_view component) const {
  json::object out = selector(component);
  out[kManagerLabel] = definition_.manager();
  return out;
}

json::object Pass::owner_reference() const {
  return {{"apiVersion", definition_.kind->api_version},
          {"kind", definition_.kind->kind},
          {"name", name()},
          {"uid", resource_.uid()}};
}

Document Pass::child(const Resource& kind, const std::string& name) {
  return cluster_.find(kind, Scope::children, {resource_.name_space(), name});
}

std::vector<Document> Pass::children(const Resource& kind, std::string_view component) {
  return filtered(cluster_.children(kind, definition_.manager(), {resource_.name_space(), name()}),
                  [&](auto& each) { return component.empty() || each.label(kComponentLabel) == component; });
}

Document Pass::referenced(const Resource& kind, const std::string& name) {
  return cluster_.find(kind, Scope::named, {resource_.name_space(), name});
}

bool Pass::is_installed(const Resource& custom_kind) {
  const std::string_view group = custom_kind.api_version.substr(0, custom_kind.api_version.find('/'));
  const Document definition =
      cluster_.find(kDefinitions, Scope::named, {{}, fmt::format("{}.{}", custom_kind.plural, group)});
  return definition.is("Established") && !definition.is_ending();
}

void Pass::close_step() {
  if (!plan_.steps.empty()) plan_.steps.back().status = status_;
}

void Pass::step(std::string condition, std::string error_reason) {
  close_step();
  plan_.steps.push_back({.condition = std::move(condition)});
  error_reason_ = std::move(error_reason);
}

bool Pass::holds(std::string reason, std::string message) {
  lacks(std::move(reason), std::move(message));
  return plan_.steps.back().holds = true;
}

bool Pass::lacks(std::string reason, std::string message) {
  Step& current = plan_.steps.back();
  current.reason = std::move(reason);
  current.message = std::move(message);
  return current.holds = false;
}

bool Pass::belongs_to_another(const Document& object) const {
  const Document owner = object.controller();
  return owner ? owner["uid"].text() != resource_.uid() : object.label(kInstanceLabel) != name();
}

Document Pass::apply(const Resource& kind, const std::string& name, std::string_view component,
                     json::object content) {
  const Document live = child(kind, name);
  if (live.is_ending()) return {};
  if (live && belongs_to_another(live)) {
    const Document owner = live.controller();
    // What a deleted resource of this name left behind is about to be collected.
    if (owner["kind"].text() == definition_.kind->kind && owner["name"].text() == this->name())
      fail("{} {} is left from an earlier {} of this name; waiting for it to go", kind.kind, name,
           definition_.kind->kind);
    fail("{} {} belongs to {}; rename one of the two", kind.kind, name,
         owner ? owner["kind"].text() + " " + owner["name"].text() : live.label(kInstanceLabel));
  }

  json::object& metadata = object_at(content, "metadata");
  metadata["name"] = name;
  metadata["namespace"] = resource_.name_space();
  for (const auto& label : labels(component)) object_at(metadata, "labels")[label.key()] = label.value();
  json::object owner = owner_reference();
  owner["controller"] = true;
  owner["blockOwnerDeletion"] = true;
  metadata["ownerReferences"] = json::array{std::move(owner)};
  const std::string hash = sha256_hex(json::serialize(content)).substr(0, 16);
  object_at(metadata, "annotations")[kAppliedHash] = hash;

  if (!covers(live.value(), content))
    plan_.steps.back().writes.push_back(
        {Write::Verb::apply, &kind, name, std::move(content), live, error_reason_});
  return live.annotation(kAppliedHash) == hash ? live : Document();
}

void Pass::remove(const Resource& kind, const std::string& name) {
  const Document live = child(kind, name);
  if (live && !live.is_ending() && !belongs_to_another(live))
    plan_.steps.back().writes.push_back({Write::Verb::remove, &kind, name, {}, live, error_reason_});
}

void Pass::patch(const Resource& kind, const Document& object, json::object change) {
  object_at(change, "metadata")["uid"] = object.uid();
  plan_.steps.back().writes.push_back(
      {Write::Verb::patch, &kind, object.name(), std::move(change), object, error_reason_});
}

void Pass::share(const Resource& kind, const Document& object, json::object fields) {
  fields["metadata"] = {{"name", object.name()}, {"uid", object.uid()}};
  plan_.steps.back().writes.push_back(
      {Write::Verb::share, &kind, object.name(), std::move(fields), object, error_reason_});
}

void Pass::inform(std::string reason, std::string message) {
  plan_.steps.back().events.push_back({false, std::move(reason), std::move(message)});
}

void Pass::warn(std::string reason, std::string message) {
  plan_.steps.back().events.push_back({true, std::move(reason), std::move(message)});
}

void Pass::again_at(Timestamp time) { plan_.again_at = std::min(plan_.again_at.value_or(time), time); }

}  // namespace ovenbird::operators
