#include "kube/annotator.hpp"

#include "base/containers.hpp"

namespace ovenbird::kube {
namespace {

// The patch carries the object's uid, and the server refuses it when another object has taken the name.
bool object_is_gone(const Error& error) {
  const std::string_view message = error.what();
  return status_of(error) == kNotFound || message.contains("metadata.uid") ||
         message.contains("UID in precondition");
}

}  // namespace

Annotator::Annotator(Client& client, std::function<bool()> may_write)
    : client_(client), may_write_(std::move(may_write)), work_(client.loop()) {
  client_.loop().spawn(run());
}

void Annotator::set(const Reference& object, const Annotations& annotations) {
  const std::string path = object.resource->path(object.key.name_space.str(), object.key.name) + "/status";
  if (annotations.empty()) {
    patches_.erase(path);
    return;
  }
  json::object values;
  for (const auto& [name, value] : annotations) values[name] = value;
  patches_[path] = {{"metadata", {{"uid", object.uid}, {"annotations", std::move(values)}}}};
  work_.pull();
}

Task<> Annotator::run() {
  Backoff backoff(200ms, 10s);
  std::string path;
  for (;;) {
    while (patches_.empty()) co_await work_.wait();
    // Round-robin, so that an object that is always refused blocks no other.
    const auto next = patches_.upper_bound(path);
    path = (next != patches_.end() ? next : patches_.begin())->first;
    const json::object patch = patches_.at(path);
    const bool done = co_await write(path, patch);
    if (done) {
      if (const auto* current = lookup(patches_, path); current != nullptr && *current == patch)
        patches_.erase(path);
      backoff.reset();
    } else {
      // New work ends the back-off that another object caused.
      co_await work_.wait(after(backoff.next()));
    }
  }
}

Task<bool> Annotator::write(std::string path, json::object patch) {
  if (may_write_ && !may_write_()) co_return false;
  try {
    const Request request{"PATCH", std::move(path), json::serialize(patch), "application/merge-patch+json"};
    co_await client_.send(request);
    last_error_.clear();
    co_return true;
  } catch (const Error& error) {
    if (object_is_gone(error)) co_return true;
    last_error_.report(error.what());
  }
  co_return false;
}

}  // namespace ovenbird::kube
