#include "operators/controller.hpp"

#include "base/containers.hpp"
#include "base/process.hpp"
#include "operators/status.hpp"

namespace ovenbird::operators {
namespace {

constexpr int kLongestStreak = 30;
// The steady clock stands still while a machine sleeps, and the wall clock may be set.
constexpr Duration kLongestTimer = 1h;

std::map<std::string, std::string> kind_label(const KindDefinition& definition) {
  return {{"kind", std::string(definition.kind->kind)}};
}

}  // namespace

Controller::Controller(kube::Client& client, Cache& cache, KindDefinition definition,
                       std::function<bool()> may_write)
    : cache_(cache),
      definition_(std::move(definition)),
      committer_(client, cache, definition_, std::move(may_write)),
      events_(client, definition_.app_name() + "-controller", host_name()),
      queued_(client.loop()),
      passes_("ovenbird_operator_passes_total", "Passes over a resource.", kind_label(definition_)),
      failures_("ovenbird_operator_failures_total", "Passes that ended in an error.",
                kind_label(definition_)),
      depth_("ovenbird_operator_queue_depth", "Resources whose pass is due or running.",
             kind_label(definition_)),
      resources_("ovenbird_operator_resources", "Resources that are looked after.", kind_label(definition_)),
      delay_("ovenbird_operator_event_to_commit_seconds", "From a change to the end of its pass.",
             kind_label(definition_)) {
  cache_.follow(*definition_.kind, [this](const kube::Key& key) { wake(key); });
  client.loop().spawn(work());
}

void Controller::wake(const kube::Key& key) {
  Subject* subject = lookup(subjects_, key);
  if (subject != nullptr && !subject->woken_at) subject->woken_at = Clock::now();
  const bool fighting = subject != nullptr && subject->streak > kLongestStreak;
  queue_.add(key, fighting ? std::max(Clock::now(), subject->last_write + 1s) : Clock::now());
  queued_.pull();
}

Task<> Controller::work() {
  for (;;) {
    depth_.set(queue_.count_due(Clock::now()));
    resources_.set(subjects_.size());
    const std::optional<kube::Key> key = queue_.take(Clock::now());
    if (key) {
      const Deadline again = co_await visit(*key);
      if (again != kNever) queue_.add(*key, again);
      queued_.pull();  // So that the wait below only lets the rest of the loop run.
    }
    co_await queued_.wait(queue_.next_due());
  }
}

Task<Deadline> Controller::visit(const kube::Key& key) {
  Subject& subject = subjects_.try_emplace(key, cache_, [this, key] { wake(key); }).first->second;
  try {
    const Document resource = subject.reader.find(*definition_.kind, Scope::all, key);
    if (!resource) {
      subjects_.erase(key);
      co_return kNever;
    }
    passes_.increment();
    const Deadline woken_at = std::exchange(subject.woken_at, std::nullopt).value_or(Clock::now());
    const Deadline again = co_await reconcile(resource, subject);
    delay_.since(woken_at);
    co_return again;
  } catch (const NotCachedYet&) {
    // A watch that syncs wakes the controller, but one that fails does not.
    co_return after(1s);
  } catch (const StaleCache&) {
    co_return after(subject.backoff.next());
  } catch (const Error& error) {
    failures_.increment();
    log::warning("{} {}: {}", definition_.kind->kind, key.str(), error.what());
  }
  co_return after(subject.backoff.next());
}

Task<Deadline> Controller::reconcile(const Document& resource, Subject& subject) {
  const Timestamp now = std::chrono::system_clock::now();
  const bool guarded = contains(resource["metadata"]["finalizers"].texts(), definition_.finalizer);
  if (resource.is_ending() && !guarded) co_return kNever;
  if (!resource.is_ending() && !guarded && !definition_.finalizer.empty()) {
    co_await committer_.set_finalizer(resource, true);
    co_return Clock::now();
  }
  if (!resource.is_ending() && resource["spec"]["suspend"].flag()) {
    json::object status = suspended_status(resource, now);
    if (status != resource["status"].object())
      co_await committer_.replace_status(resource, std::move(status));
    co_return kNever;
  }

  Plan plan = Pass::run(definition_, resource, subject.reader, now);
  subject.reader.drop_unread();
  co_await carry_out(resource, plan, subject);
  co_await publish(resource, plan, now);
  if (plan.failed) {
    failures_.increment();
    co_return after(subject.backoff.next());
  }
  subject.backoff.reset();
  co_return plan.again_at ? after(std::min<Duration>(*plan.again_at - now, kLongestTimer)) : kNever;
}

// A write that is refused cuts the plan off at its step, unless that is an independent one.
Task<> Controller::carry_out(const Document& resource, Plan& plan, Subject& subject) {
  bool wrote = false;
  for (std::size_t at = 0; at < plan.steps.size(); ++at) {
    Step& step = plan.steps[at];
    for (const Write& write : step.writes) {
      try {
        wrote |= co_await committer_.carry_out(resource, write, subject.accepted);
      } catch (const Error& error) {
        step.holds = false;
        step.reason = write.error_reason;
        step.message = fmt::format("{} {}: {}", write.kind->kind, write.name, error.what());
        step.events.assign(1, {true, step.reason, step.message});
        step.status = at > 0 ? plan.steps[at - 1].status : resource["status"].object();
        if (!contains(definition_.independent, step.condition)) plan.steps.resize(at + 1);
        plan.failed = true;
        break;
      }
    }
  }
  if (!wrote) co_return;
  subject.streak = Clock::now() - subject.last_write < 3s ? subject.streak + 1 : 0;
  subject.last_write = Clock::now();
}

Task<> Controller::publish(const Document& resource, const Plan& plan, Timestamp now) {
  const Document status(status_after(definition_, resource, plan.steps, now));
  const bool changed = status.value() != resource["status"].value();
  const bool finalized = resource.is_ending() && !plan.failed;
  if (finalized) {
    co_await committer_.set_finalizer(resource, false);
  } else if (changed) {
    co_await committer_.replace_status(resource, status.object());
  } else {
    co_return;  // The status and Events are already written.
  }

  const kube::Reference about{definition_.kind, {resource.name_space(), resource.name()}, resource.uid()};
  for (const Step& step : plan.steps) {
    for (const PendingEvent& event : step.events) {
      if (event.is_warning) {
        events_.warn(about, event.reason, event.message);
      } else {
        events_.inform(about, event.reason, event.message);
      }
    }
  }
  const Document after(json::object{{"status", status.value()}});
  if (!finalized && after.is("Ready") != resource.is("Ready")) {
    log::info("{} {} is {}", definition_.kind->kind, about.key.str(),
              after.is("Ready") ? "ready" : "not ready: " + after.condition("Ready")["message"].text());
  }
}

void run_operator(const std::string& lease_name, const kube::LeaderOptions& options,
                  std::vector<KindDefinition> kinds) {
  kube::Leader leader(lease_name, options);
  Cache cache(leader.client, transformed(kinds, &KindDefinition::manager));
  std::deque<Controller> controllers;
  const auto start = [&] {
    for (KindDefinition& kind : kinds)
      controllers.emplace_back(leader.client, cache, std::move(kind), [&] { return leader.lease.held(); });
  };
  leader.run(start, [&] {
    return leader.lease.last_error().empty() ? cache.last_error() : leader.lease.last_error();
  });
}

}  // namespace ovenbird::operators
