#include "kube/lease.hpp"

#include "base/timestamp.hpp"

namespace ovenbird::kube {
namespace {

std::string holder_of(const json::object& lease) { return find_text(lease, {"spec", "holderIdentity"}); }

}  // namespace

Lease::Lease(Client& client, Key key, std::string identity, std::chrono::seconds duration)
    : client_(client),
      key_(std::move(key)),
      identity_(std::move(identity)),
      duration_(duration),
      last_error_("Lease " + key_.str()) {}

Task<> Lease::acquire() {
  for (;;) {
    co_await try_to_hold();
    if (held()) co_return;
    co_await client_.loop().sleep(jitter(duration_ / 6));
  }
}

Task<> Lease::keep() {
  while (held()) {
    co_await client_.loop().sleep(duration_ / 6);
    if (held()) co_await try_to_hold();
  }
}

Task<> Lease::release() {
  released_ = true;
  if (!held()) co_return;
  held_until_ = {};
  try {
    co_await read();
    if (holder_of(object_) == identity_) co_await write("");
  } catch (const Error& error) {
    last_error_.report(error.what());
  }
}

Task<> Lease::try_to_hold() {
  const Deadline started = Clock::now();
  try {
    if (!held()) co_await read();
    if (!released_ && is_free()) {
      co_await write(identity_);
      if (!released_) held_until_ = started + duration_ * 2 / 3;
    }
    last_error_.clear();
    co_return;
  } catch (const Error& error) {
    if (status_of(error) != kConflict) last_error_.report(error.what());
  }
  // The write may have succeeded with its response lost, or another candidate may have written.
  try {
    if (held()) co_await read();
    if (holder_of(object_) != identity_) held_until_ = {};
  } catch (const Error& error) {
    last_error_.report(error.what());
  }
}

bool Lease::is_free() {
  const std::string holder = holder_of(object_);
  const std::chrono::seconds term(find_integer(object_, {"spec", "leaseDurationSeconds"}));
  return holder.empty() || holder == identity_ || Clock::now() - unchanged_since_ > term;
}

Task<> Lease::read() {
  const Request request{.path = kLeases.path(key_.name_space.str(), key_.name), .timeout = duration_ / 3};
  json::object seen;
  try {
    seen = parse_object(co_await client_.send(request));
  } catch (const ApiError& error) {
    if (error.status != kNotFound) throw;
  }
  // The holder of a deleted Lease may still be running, so wait for it to expire.
  if (seen.empty() && !object_.empty()) {
    object_["metadata"] = {{"name", key_.name}};
    co_return;
  }
  if (seen != object_) unchanged_since_ = Clock::now();
  object_ = std::move(seen);
}

Task<> Lease::write(std::string holder) {
  json::object lease = object_;
  const bool exists = !find_text(lease, {"metadata", "resourceVersion"}).empty();
  if (!exists) lease["metadata"] = {{"name", key_.name}};
  if (find_value(lease, {"spec"}) == nullptr) lease["spec"].emplace_object();

  json::object& spec = lease["spec"].as_object();
  const std::string now = format_timestamp(std::chrono::system_clock::now());
  if (!holder.empty() && holder != holder_of(object_)) {
    spec["acquireTime"] = now;
    spec["leaseTransitions"] = exists ? find_integer(object_, {"spec", "leaseTransitions"}) + 1 : 0;
  }
  spec["holderIdentity"] = holder;
  spec["leaseDurationSeconds"] = duration_ / 1s;
  spec["renewTime"] = now;

  const Request request{.method = exists ? "PUT" : "POST",
                        .path = kLeases.path(key_.name_space.str(), exists ? key_.name : ""),
                        .body = json::serialize(lease),
                        .timeout = duration_ / 3};
  object_ = parse_object(co_await client_.send(request));
  unchanged_since_ = Clock::now();
}

}  // namespace ovenbird::kube
