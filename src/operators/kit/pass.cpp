#include "operators/kit/pass.hpp"

#include "base/containers.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "operators/kit/drift.hpp"
#include "operators/kit/finalizers.hpp"

namespace ovenbird::operators {

Pass::Pass(const KindDefinition& definition, const Document& resource, ClusterReaders& clusters,
           Timestamp now)
    : definition_(definition),
      resource_(resource),
      owner_(Owner::of(*definition.kind, resource)),
      clusters_(clusters),
      now_(now),
      status_([resource] { return resource["status"].object(); }) {}

Plan Pass::run(const KindDefinition& definition, const Document& resource, ClusterReaders& clusters,
               Timestamp now, Timestamp abandon_at) {
  Pass pass(definition, resource, clusters, now);
  try {
    if (resource.is_ending()) {
      Finalizers(pass).release(abandon_at);
    } else if (Finalizers(pass).are_in_place()) {
      definition.reconcile(pass);
    }
  } catch (const TargetUnavailable& error) {
    if (pass.plan_.steps.empty()) pass.step(definition.conditions.front(), {});
    pass.lacks("TargetClusterUnavailable", error.what());
    pass.plan_.misses_target = pass.cluster_ == nullptr;
  } catch (const Error& error) {
    if (pass.plan_.steps.empty()) throw;
    pass.fail_step(error);
    const std::size_t count = pass.plan_.steps.size();
    pass.plan_.steps.back().status =
        count > 1 ? pass.plan_.steps[count - 2].status : resource["status"].object();
    return std::move(pass.plan_);
  }
  pass.close_step();
  return std::move(pass.plan_);
}

std::string Pass::name(std::string_view suffix) const {
  return suffix.empty() ? owner_.name : fmt::format("{}-{}", owner_.name, suffix);
}

json::object Pass::selector(std::string_view component) const {
  json::object out{{kNameLabel, app_name(*owner_.kind)}, {kInstanceLabel, name()}};
  set_text(out, kComponentLabel, component);
  return out;
}

json::object Pass::labels(std::string_view component) const {
  json::object out = selector(component);
  out[kManagerLabel] = manager_of(*owner_.kind);
  return out;
}

ClusterReader& Pass::cluster() {
  if (cluster_ == nullptr) cluster_ = &clusters_.named(owner_.target, name_space());
  return *cluster_;
}

Document Pass::child(const Resource& kind, const std::string& name) {
  return cluster()->find(kind, Scope::children, {name_space(), name});
}

std::vector<Document> Pass::children(const Resource& kind, std::string_view component) {
  return filtered(cluster()->children(kind, manager_of(*owner_.kind), {name_space(), name()}),
                  [&](auto& each) { return component.empty() || each.label(kComponentLabel) == component; });
}

Document Pass::referenced(const Resource& kind, const std::string& name) {
  return cluster()->find(kind, Scope::named, {name_space(), name});
}

bool Pass::is_installed(const Resource& custom_kind) {
  std::string reason = std::exchange(error_reason_, "CapabilityProbeFailed");
  const bool is_served = cluster().serves(custom_kind);
  error_reason_ = std::move(reason);
  return is_served;
}

void Pass::close_step() {
  if (!plan_.steps.empty()) plan_.steps.back().status = status_();
}

void Pass::fail_step(const Error& error) {
  lacks(error_reason_, error.what());
  plan_.failed = true;
  plan_.steps.back().events.clear();
  warn(error_reason_, error.what());
}

void Pass::step(std::string condition, std::string error_reason) {
  close_step();
  plan_.steps.push_back({.condition = std::move(condition)});
  error_reason_ = std::move(error_reason);
}

void Pass::optional_step(std::string condition, std::string error_reason, const std::function<void()>& work) {
  step(std::move(condition), std::move(error_reason));
  plan_.steps.back().is_optional = true;
  try {
    work();
  } catch (const Error& error) {
    fail_step(error);
  }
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

bool Pass::is_down(std::string reason, std::string message) {
  plan_.steps.back().is_outage = true;
  return lacks(std::move(reason), std::move(message));
}

Document Pass::apply(const Resource& kind, const std::string& name, std::string_view component,
                     json::object content) {
  return apply_on(cluster(), owner_.tie(), kind, name, component, std::move(content));
}

void Pass::apply_lasting(const Resource& kind, const std::string& name, std::string_view component,
                         json::object content) {
  apply_on(cluster(), Tie::none, kind, name, component, std::move(content));
}

Document Pass::apply_on(ClusterReader& cluster, Tie tie, const Resource& kind, const std::string& name,
                        std::string_view component, json::object content) {
  const Document live = cluster->find(kind, Scope::children, {name_space(), name});
  if (live.is_ending()) return {};
  if (live && !owner_.may_write(live, tie)) {
    const std::string holder = Owner::holder_of(live);
    // What a deleted resource of this name left behind is about to be collected.
    if (holder == fmt::format("{} {}", owner_.kind->kind, owner_.name) && owner_.target.empty())
      fail("{} {} is left from an earlier {} of this name; waiting for it to go", kind.kind, name,
           owner_.kind->kind);
    fail("{} {} belongs to {}; rename one of the two", kind.kind, name, holder);
  }

  json::object& metadata = object_at(content, "metadata");
  metadata["name"] = name;
  metadata["namespace"] = name_space();
  for (const json::object& more :
       {labels(component), tie == Tie::labels ? owner_.labels() : json::object()}) {
    for (const auto& label : more) object_at(metadata, "labels")[label.key()] = label.value();
  }
  if (tie == Tie::reference) {
    json::object reference = owner_.reference();
    reference["controller"] = true;
    reference["blockOwnerDeletion"] = true;
    metadata["ownerReferences"] = json::array{std::move(reference)};
  }
  const std::string hash = sha256_hex(json::serialize(content)).substr(0, 16);
  object_at(metadata, "annotations")[kAppliedHash] = hash;

  if (!covers(live.value(), content))
    plan({Write::Verb::apply, &kind, name, std::move(content), live, tie, cluster.cluster()});
  return live.annotation(kAppliedHash) == hash ? live : Document();
}

void Pass::remove(const Resource& kind, const std::string& name) {
  const Document live = child(kind, name);
  if (live && !live.is_ending() && owner_.may_write(live, owner_.tie()))
    plan({Write::Verb::remove, &kind, name, {}, live});
}

void Pass::patch(const Resource& kind, const Document& object, json::object change) {
  object_at(change, "metadata")["uid"] = object.uid();
  plan({Write::Verb::patch, &kind, object.name(), std::move(change), object});
}

void Pass::share(const Resource& kind, const Document& object, json::object fields) {
  fields["metadata"] = {{"name", object.name()}, {"uid", object.uid()}};
  plan({Write::Verb::share, &kind, object.name(), std::move(fields), object});
}

void Pass::plan(Write write) {
  if (!write.cluster) write.cluster = cluster().cluster();
  write.error_reason = error_reason_;
  plan_.steps.back().writes.push_back(std::move(write));
}

void Pass::inform(std::string reason, std::string message) {
  plan_.steps.back().events.push_back({false, std::move(reason), std::move(message)});
}

void Pass::warn(std::string reason, std::string message) {
  plan_.steps.back().events.push_back({true, std::move(reason), std::move(message)});
}

void Pass::again_at(Timestamp time) { plan_.again_at = std::min(plan_.again_at.value_or(time), time); }

}  // namespace ovenbird::operators
