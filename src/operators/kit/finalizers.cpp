#include "operators/kit/finalizers.hpp"

#include "base/containers.hpp"
#include "operators/kit/workloads.hpp"

namespace ovenbird::operators {
namespace {

constexpr const char* kRemoteChildren = "openstack.c5c3.io/remote-children";
// The resource's uid, once it has had an anchor.
constexpr const char* kAnchored = "ovenbird.io/anchored";
constexpr const char* kAbandoned = "RemoteChildrenAbandoned";

bool is_ours_to_remove(const KindDefinition& definition, const std::string& finalizer) {
  return finalizer == kRemoteChildren || finalizer == definition.finalizer ||
         finalizer == definition.foreign_finalizer;
}

}  // namespace

bool Finalizers::are_on(const KindDefinition& definition, const Document& resource) {
  return std::ranges::any_of(resource.finalizers(),
                             [&](const std::string& each) { return is_ours_to_remove(definition, each); });
}

void Finalizers::begin_step() {
  pass_.step(definition_.conditions.front(), kFinalizerError);
  pass_.lacks(kFinalizerError, "The finalizers are being changed");
}

void Finalizers::set(const std::vector<std::string>& finalizers) {
  json::object patch;
  patch["metadata"] = {{"resourceVersion", pass_.resource().resource_version()},
                       {"finalizers", json::array(finalizers.begin(), finalizers.end())}};
  if (!pass_.owner().target.empty() && !pass_.resource().is_ending())
    annotate(patch, kAnchored, pass_.owner().uid);
  pass_.plan({.verb = Write::Verb::patch,
              .kind = definition_.kind,
              .name = pass_.name(),
              .body = std::move(patch),
              .live = pass_.resource(),
              .cluster = pass_.home().cluster()});
}

// `kubectl delete --cascade=orphan` leaves no mark on a resource once the garbage collector is done with it,
// which it may be before the operator has looked. So a resource with remote children has one empty child at
// home, its anchor. If that has lost its owner, the children are to stay.
std::string Finalizers::anchor_name() const { return app_name(*definition_.kind) + "-" + pass_.owner().uid; }

Document Finalizers::anchor() {
  return pass_.home()->find(kRevisions, Scope::children, {pass_.name_space(), anchor_name()});
}

bool Finalizers::was_anchored() const { return pass_.resource().annotation(kAnchored) == pass_.owner().uid; }

// An earlier release or another operator may have tied it. This does not wait for the step that applies it,
// which may be held up until the resource is deleted.
void Finalizers::untie(const Document& claim) {
  json::object patch;
  json::object& metadata = object_at(patch, "metadata");
  metadata["resourceVersion"] = claim.resource_version();
  for (const auto& label : pass_.owner().labels()) object_at(metadata, "labels")[label.key()] = nullptr;
  json::array& others = array_at(metadata, "ownerReferences");
  for (const Document& each : claim.owners()) {
    if (each["uid"].text() != pass_.owner().uid) others.push_back(each.value());
  }
  pass_.patch(kClaims, claim, std::move(patch));
}

bool Finalizers::are_in_place() {
  pass_.cluster();
  const bool is_remote = !pass_.owner().target.empty();
  std::vector<std::string> wanted = pass_.resource().finalizers();
  for (const std::string& each : {definition_.finalizer, std::string(is_remote ? kRemoteChildren : "")}) {
    if (!each.empty() && !contains(wanted, each)) wanted.push_back(each);
  }
  const bool lacks_anchor = is_remote && !anchor().controller();
  const bool lacks_marks = wanted != pass_.resource().finalizers() || (is_remote && !was_anchored());
  const Document lasting = definition_.lasting_claim.empty()
                               ? Document()
                               : pass_.child(kClaims, pass_.name(definition_.lasting_claim));
  if (!lacks_anchor && !lacks_marks && !pass_.owner().owns(lasting)) return true;

  begin_step();
  if (pass_.owner().owns(lasting)) untie(lasting);
  if (lacks_anchor) {
    const json::object content{{"revision", 1}, {"data", json::object{{"target", pass_.owner().target}}}};
    pass_.apply_on(pass_.home(), Tie::reference, kRevisions, anchor_name(), {}, content);
  }
  if (lacks_marks) set(wanted);
  pass_.plan_.changes_finalizers = true;
  return false;
}

bool Finalizers::leaves_orphans() {
  if (contains(pass_.resource().finalizers(), "orphan")) return true;
  if (pass_.owner().target.empty()) return false;
  const Document found = anchor();
  if (!found && contains(pass_.resource().finalizers(), kRemoteChildren) && !was_anchored()) {
    pass_.warn(
        kAbandoned,
        "The children are left where they are, since the resource was deleted before this operator had "
        "taken it over, and maybe with --cascade=orphan");
    return true;
  }
  if (!found) return false;
  if (!found.controller()) return true;
  // This changes nothing, but fails if the cache is behind.
  json::object patch;
  object_at(patch, "metadata")["resourceVersion"] = found.resource_version();
  pass_.plan(
      {Write::Verb::patch, &kRevisions, found.name(), patch, found, Tie::none, pass_.home().cluster()});
  return false;
}

void Finalizers::delete_children(Timestamp abandon_at) {
  const bool is_remote = !pass_.owner().target.empty();
  if (is_remote && !contains(pass_.resource().finalizers(), kRemoteChildren)) return;  // It never had any.
  if (is_remote && pass_.now() >= abandon_at) {
    return pass_.warn(kAbandoned, "The children are left where they are. " +
                                      pass_.resource().message_of(definition_.conditions.front()));
  }
  if (is_remote) {
    pass_.again_at(abandon_at);
    pass_.on_error("TargetClusterUnavailable");
  }
  if (definition_.finalize) definition_.finalize(pass_);
  if (!is_remote) return;
  for (const Resource* kind : definition_.children) pass_.plan({Write::Verb::sweep, kind});
  pass_.on_error(kFinalizerError);
}

void Finalizers::release(Timestamp abandon_at) {
  begin_step();
  if (!leaves_orphans()) delete_children(abandon_at);
  set(filtered(pass_.resource().finalizers(),
               [&](const std::string& each) { return !is_ours_to_remove(definition_, each); }));
  if (const Document found = pass_.owner().target.empty() ? Document() : anchor())
    pass_.plan(
        {Write::Verb::remove, &kRevisions, found.name(), {}, found, Tie::none, pass_.home().cluster()});
  pass_.plan_.changes_finalizers = true;
}

}  // namespace ovenbird::operators
