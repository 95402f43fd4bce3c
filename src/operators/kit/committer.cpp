#include "operators/kit/committer.hpp"

#include "base/containers.hpp"
#include "base/digest.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "operators/kit/drift.hpp"
#include "operators/kit/takeover.hpp"

namespace ovenbird::operators {
namespace {

std::string outcome_hash(const json::object& sent, const json::object& stored) {
  std::string text = json::serialize(sent);
  for (const auto& field : sent) {
    const json::value* value = stored.if_contains(field.key());
    if (value != nullptr && field.key() != "metadata") text += json::serialize(*value);
  }
  for (const char* key : {"uid", "labels", "annotations", "ownerReferences"}) {
    if (const json::value* value = find_value(stored, {"metadata", key})) text += json::serialize(*value);
  }
  return sha256_hex(text);
}

json::object with_type(json::object object, const Resource& kind) {
  object["apiVersion"] = kind.api_version;
  object["kind"] = kind.kind;
  return object;
}

// A merge patch for what an apply alone would leave on a child, or an empty one.
json::object handover_patch(const Owner& owner, const Document& child, Tie tie) {
  json::object metadata;
  set_optional(metadata, "managedFields", taken_over_fields(child, manager_of(*owner.kind)));
  if (tie != Tie::reference && child.controller()) {
    json::array& others = array_at(metadata, "ownerReferences");
    for (const Document& each : child.owners()) {
      if (each["uid"].text() != owner.uid) others.push_back(each.value());
    }
    // It must not be left without a tie, should the apply fail.
    if (tie == Tie::labels) metadata["labels"] = owner.labels();
  }
  if (metadata.empty()) return {};
  metadata["resourceVersion"] = child.resource_version();
  return {{"metadata", std::move(metadata)}};
}

std::string as_selector(const json::object& labels) {
  return join(labels, ",",
              [](const auto& each) { return std::string(each.key()) + "=" + as_text(each.value()); });
}

}  // namespace

Committer::Committer(Cluster& home, const Resource& kind, std::function<bool()> may_write)
    : home_(home),
      kind_(kind),
      manager_(manager_of(kind)),
      may_write_(std::move(may_write)),
      writes_("ovenbird_operator_writes_total", "Requests that write a resource or a child of it.",
              {{"kind", std::string(kind.kind)}}) {}

void Committer::count_write() {
  if (!may_write_()) throw StaleCache();
  writes_.increment();
}

// A conflict means that the pass has read an old state.
Task<Document> Committer::update(Cluster& cluster, const Resource& kind, Task<json::object> request) {
  count_write();
  try {
    json::object reply = co_await std::move(request);
    const Document stored(std::move(reply));
    co_await cluster.cache.await_version(kind, &kind == &kind_ ? Scope::all : Scope::children, stored);
    co_return stored;
  } catch (const kube::ApiError& error) {
    const bool is_gone = error.status == kube::kNotFound && !error.message.starts_with("namespaces ");
    if (error.status == kube::kConflict || is_gone) throw StaleCache();
    throw;
  }
}

Task<bool> Committer::carry_out(const Owner& owner, const Write& write, Accepted& accepted) {
  if (write.verb == Write::Verb::apply) co_return co_await apply(owner, write, accepted);
  Cluster& cluster = *write.cluster;
  const std::string path = write.kind->path(owner.name_space, write.name);
  if (write.verb == Write::Verb::sweep) {
    co_await sweep(owner, write);
  } else if (write.verb == Write::Verb::remove || write.verb == Write::Verb::remove_unchanged) {
    count_write();
    log::debug("deleting {} {}/{}", write.kind->kind, owner.name_space, write.name);
    accepted.erase({write.kind, write.name});
    const std::string version =
        write.verb == Write::Verb::remove_unchanged ? write.live.resource_version() : "";
    const bool was_current = co_await cluster.client.remove(path, write.live.uid(), version);
    if (!was_current && !version.empty()) throw StaleCache();
    co_await cluster.cache.await_removal(*write.kind, write.live);
  } else if (write.verb == Write::Verb::share) {
    const std::string manager = manager_ + "-handover";
    co_await update(cluster, *write.kind,
                    cluster.client.apply(path, with_type(write.body, *write.kind), manager));
  } else {
    if (find_value(write.body, {"metadata", "ownerReferences"}) != nullptr) co_await check_alive(owner);
    co_await update(cluster, *write.kind, cluster.client.merge_patch(path, write.body));
  }
  co_return true;
}

Task<bool> Committer::apply(const Owner& owner, const Write& write, Accepted& accepted) {
  const std::pair child(write.kind, write.name);
  if (const auto known = accepted.find(child);
      known != accepted.end() && known->second == outcome_hash(write.body, write.live.object())) {
    co_return false;
  }
  const Document found = co_await claim(owner, write);
  json::object body = with_type(write.body, *write.kind);
  set_text(object_at(body, "metadata"), "resourceVersion", found.resource_version());
  log::debug("applying {} {}/{}", write.kind->kind, owner.name_space, write.name);
  const Document stored = co_await update(
      *write.cluster, *write.kind,
      write.cluster->client.apply(write.kind->path(owner.name_space, write.name), std::move(body), manager_));
  if (covers(stored.value(), write.body)) {
    accepted.erase(child);
  } else {
    accepted[child] = outcome_hash(write.body, stored.object());
  }
  co_return true;
}

// Returns what has the child's name now, once that is ready to be applied to. The cache sees only what
// carries our labels, and applying would overwrite anything else.
Task<Document> Committer::claim(const Owner& owner, const Write& write) {
  Cluster& cluster = *write.cluster;
  const std::string path = write.kind->path(owner.name_space, write.name);
  json::value stored = co_await cluster.client.find(path);
  const Document found(std::move(stored));
  if (found && !owner.may_write(found, write.tie))
    fail("it exists and is not this operator's; delete or rename it");
  if (found && found.label(kManagerLabel) != manager_) {
    // It lacks our labels. It may hold the only copy of a key, so add them and let the pass read it.
    json::object patch;
    object_at(patch, "metadata")["labels"] = *find_value(write.body, {"metadata", "labels"});
    co_await update(cluster, *write.kind, cluster.client.merge_patch(path, patch));
    throw StaleCache();
  }
  if (found.uid() != write.live.uid()) throw StaleCache();
  if (!found) co_return found;
  if (write.tie == Tie::reference && !found.controller()) co_await check_alive(owner);
  const json::object patch = handover_patch(owner, found, write.tie);
  if (patch.empty()) co_return found;
  log::info("taking over {} {}/{}", write.kind->kind, owner.name_space, write.name);
  co_return co_await update(cluster, *write.kind, cluster.client.merge_patch(path, patch));
}

// A child that the garbage collector has just orphaned must not get its owner back, or it would be deleted.
Task<> Committer::check_alive(const Owner& owner) {
  json::value stored = co_await home_.client.find(kind_.path(owner.name_space, owner.name));
  const Document resource(std::move(stored));
  if (resource.uid() != owner.uid || resource.is_ending()) throw StaleCache();
}

// Not from the cache, which may lack a child that was made a moment ago.
Task<> Committer::sweep(const Owner& owner, const Write& write) {
  kube::Client& client = write.cluster->client;
  const json::object usual_labels{{kManagerLabel, manager_}, {kInstanceLabel, owner.name}};
  const std::array selectors{as_selector(owner.labels()), as_selector(usual_labels)};
  for (const std::string& selector : selectors) {
    json::value reply =
        co_await client.find(write.kind->path(owner.name_space) + "?labelSelector=" + url_escape(selector));
    const std::vector<Document> children = Document(std::move(reply))["items"].items();
    for (const Document& child : children) {
      if (child.is_ending() || !owner.owns(child)) continue;
      count_write();
      co_await client.remove(write.kind->path(owner.name_space, child.name()), child.uid());
    }
  }
}

// With the resourceVersion, since a status holds decisions that must not be made twice.
Task<> Committer::replace_status(const Document& resource, json::object status) {
  json::object object{{"status", std::move(status)}};
  object["metadata"] = {{"name", resource.name()}, {"resourceVersion", resource.resource_version()}};
  const std::string path =
      kind_.path(resource.name_space(), resource.name()) + "/status?fieldManager=" + manager_;
  co_await update(home_, kind_, home_.client.replace(path, with_type(std::move(object), kind_)));
}

}  // namespace ovenbird::operators
