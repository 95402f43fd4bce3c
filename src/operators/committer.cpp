#include "operators/committer.hpp"

#include "base/digest.hpp"
#include "base/log.hpp"
#include "operators/drift.hpp"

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

}  // namespace

Committer::Committer(kube::Client& client, Cache& cache, const KindDefinition& definition,
                     std::function<bool()> may_write)
    : client_(client),
      cache_(cache),
      definition_(definition),
      may_write_(std::move(may_write)),
      writes_("ovenbird_operator_writes_total", "Requests that write a resource or a child of it.",
              {{"kind", std::string(definition.kind->kind)}}) {}

void Committer::count_write() {
  if (!may_write_()) throw StaleCache();
  writes_.increment();
}

Task<> Committer::await(const Resource& kind, Scope scope, const json::object& written) {
  return cache_.await_version(kind, scope, find_text(written, {"metadata", "resourceVersion"}));
}

// A conflict, or an object that is gone, means that the pass has read an old state.
Task<> Committer::update(const Resource& kind, Scope scope, Task<json::object> request) {
  try {
    const json::object stored = co_await std::move(request);
    co_await await(kind, scope, stored);
  } catch (const kube::ApiError& error) {
    if (error.status == kube::kConflict || error.status == kube::kNotFound) throw StaleCache();
    throw;
  }
}

Task<bool> Committer::carry_out(const Document& resource, const Write& write, Accepted& accepted) {
  if (write.verb == Write::Verb::apply) co_return co_await apply(resource, write, accepted);
  const kube::Key key{resource.name_space(), write.name};
  const std::string path = write.kind->path(resource.name_space(), write.name);
  count_write();
  if (write.verb == Write::Verb::remove) {
    log::debug("deleting {} {}", write.kind->kind, key.str());
    accepted.erase({write.kind, write.name});
    co_await client_.remove(path, write.live.uid());
    co_await cache_.await_removal(*write.kind, key, write.live.uid());
  } else if (write.verb == Write::Verb::share) {
    const std::string manager = definition_.manager() + "-handover";
    co_await update(*write.kind, Scope::children,
                    client_.apply(path, with_type(write.body, *write.kind), manager));
  } else {
    co_await update(*write.kind, Scope::children, client_.merge_patch(path, write.body));
  }
  co_return true;
}

Task<bool> Committer::apply(const Document& resource, const Write& write, Accepted& accepted) {
  const std::pair child(write.kind, write.name);
  if (const auto known = accepted.find(child);
      known != accepted.end() && known->second == outcome_hash(write.body, write.live.object())) {
    co_return false;
  }
  if (!write.live) co_await check_unused(resource, write);
  count_write();
  log::debug("applying {} {}/{}", write.kind->kind, resource.name_space(), write.name);
  const json::object stored =
      co_await client_.apply(write.kind->path(resource.name_space(), write.name),
                             with_type(write.body, *write.kind), definition_.manager());
  if (covers(stored, write.body)) {
    accepted.erase(child);
  } else {
    accepted[child] = outcome_hash(write.body, stored);
  }
  co_await await(*write.kind, Scope::children, stored);
  co_return true;
}

// The cache sees only what carries our labels, and applying would overwrite anything else of that name.
Task<> Committer::check_unused(const Document& resource, const Write& write) {
  const std::string path = write.kind->path(resource.name_space(), write.name);
  json::value stored = co_await client_.find(path);
  const Document found(std::move(stored));
  if (!found) co_return;
  if (found.label(kManagerLabel) == definition_.manager()) throw StaleCache();
  if (found.controller()["uid"].text() != resource.uid())
    fail("it exists and is not this operator's; delete or rename it");
  // It has lost its labels. It may hold the only copy of a key, so restore them and let the pass read it.
  json::object patch;
  object_at(patch, "metadata")["labels"] = *find_value(write.body, {"metadata", "labels"});
  count_write();
  const json::object patched = co_await client_.merge_patch(path, patch);
  co_await await(*write.kind, Scope::children, patched);
  throw StaleCache();
}

// With the resourceVersion, since a status holds decisions that must not be made twice.
Task<> Committer::replace_status(const Document& resource, json::object status) {
  json::object object{{"status", std::move(status)}};
  object["metadata"] = {{"name", resource.name()},
                        {"resourceVersion", resource["metadata"]["resourceVersion"].text()}};
  count_write();
  const std::string path = definition_.kind->path(resource.name_space(), resource.name());
  return update(*definition_.kind, Scope::all,
                client_.replace(path + "/status?fieldManager=" + definition_.manager(),
                                with_type(std::move(object), *definition_.kind)));
}

Task<> Committer::set_finalizer(const Document& resource, bool present) {
  json::array finalizers;
  for (const Document& each : resource["metadata"]["finalizers"].items()) {
    if (each.text() != definition_.finalizer) finalizers.push_back(each.value());
  }
  if (present) finalizers.emplace_back(definition_.finalizer);
  json::object patch;
  patch["metadata"] = {{"resourceVersion", resource["metadata"]["resourceVersion"].text()},
                       {"finalizers", std::move(finalizers)}};
  count_write();
  return update(*definition_.kind, Scope::all,
                client_.merge_patch(definition_.kind->path(resource.name_space(), resource.name()), patch));
}

}  // namespace ovenbird::operators
