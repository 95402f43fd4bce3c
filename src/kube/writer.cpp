#include "kube/writer.hpp"

#include "base/containers.hpp"

namespace ovenbird::kube {
namespace {

bool is_overtaken(const Write& write, const Error& error) {
  // The last is how the server refuses a patch for another uid.
  return status_of(error) == kConflict || (status_of(error) == kNotFound && write.method != "POST") ||
         std::string_view(error.what()).contains("metadata.uid");
}

}  // namespace

Writer::Writer(Client& client, Options options)
    : client_(client), options_(std::move(options)), queued_(client.loop()), last_error_(options_.subject) {
  for (int count = 0; count < options_.requests_at_once; ++count) client_.loop().spawn(run());
}

void Writer::set(const std::string& name, std::optional<Write> write) {
  std::string error;
  if (const Pending* earlier = lookup(pending_, name)) {
    if (earlier->write == write) return;
    error = earlier->error;
    queue_.erase({earlier->due, name});
    pending_.erase(name);
  }
  if (!write) return;
  const Pending& added = pending_[name] = {.write = std::move(*write), .error = std::move(error)};
  if (!sending_.contains(name)) queue_.emplace(added.due, name);
  queued_.notify();
}

void Writer::annotate(const Reference& object, const Annotations& annotations) {
  const std::string name = "annotations of " + object.str();
  if (annotations.empty()) return set(name, std::nullopt);
  json::object values;
  for (const auto& [key, value] : annotations) values[key] = value;
  json::object patch;
  patch["metadata"] = {{"uid", object.uid}, {"annotations", std::move(values)}};
  set(name, Write::patch(*object.resource, object.key, std::move(patch), "/status"));
}

std::string Writer::error(const std::string& name) const {
  const Pending* found = lookup(pending_, name);
  return found != nullptr ? found->error : "";
}

Task<> Writer::run() {
  for (;;) {
    if (const Deadline due = queue_.empty() ? kNever : queue_.begin()->first; due > Clock::now()) {
      co_await queued_.wait(due);
      continue;
    }
    const std::string name = queue_.extract(queue_.begin()).value().second;
    const Write write = pending_.at(name).write;
    sending_.insert(name);
    const std::string error = co_await attempt(write);
    sending_.erase(name);
    settle(name, write, error);
  }
}

Task<std::string> Writer::attempt(Write write) {
  if (options_.may_write && !options_.may_write()) co_return "this process does not lead";
  try {
    const Request request{write.method, write.path, json::serialize(write.body),
                          write.method == "PATCH" ? "application/merge-patch+json" : "application/json"};
    co_await client_.send(request);
    last_error_.clear();
  } catch (const Error& error) {
    if (!is_overtaken(write, error)) {
      last_error_.report(error.what());
      co_return error.what();
    }
  }
  co_return "";
}

void Writer::settle(const std::string& name, const Write& sent, const std::string& error) {
  Pending* current = lookup(pending_, name);
  if (current == nullptr) return;
  if (current->write != sent) return void(queue_.emplace(current->due, name));
  const bool is_news = std::exchange(current->error, error) != error;
  if (error.empty()) {
    pending_.erase(name);
  } else {
    current->due = after(current->backoff.next());
    queue_.emplace(current->due, name);
  }
  if (is_news && options_.on_error) options_.on_error(name);
}

}  // namespace ovenbird::kube
