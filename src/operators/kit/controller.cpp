#include "operators/kit/controller.hpp"

#include "base/containers.hpp"
#include "base/process.hpp"
#include "operators/kit/finalizers.hpp"
#include "operators/kit/status.hpp"

namespace ovenbird::operators {
namespace {

constexpr int kLongestStreak = 30;
// The steady clock stands still while a machine sleeps, and the wall clock may be set.
constexpr Duration kLongestTimer = 1h;

std::map<std::string, std::string> kind_label(const KindDefinition& definition) {
  return {{"kind", std::string(definition.kind->kind)}};
}

std::string refusal_of(const Write& write, const Error& error) {
  std::string message =
      fmt::format("{}{}{}: {}", write.kind->kind, write.name.empty() ? "" : " ", write.name, error.what());
  if (message.contains("failed calling webhook") && message.contains(".kb.io\""))
    message += "; if that webhook is left from CobaltCore's operator, delete its configuration";
  return message;
}

}  // namespace

Controller::Controller(Clusters& clusters, const KindDefinition& definition,
                       std::chrono::seconds abandon_after, std::function<bool()> may_write)
    : clusters_(clusters),
      loop_(clusters.home()->client.loop()),
      definition_(definition),
      abandon_after_(abandon_after),
      committer_(*clusters.home(), *definition.kind, std::move(may_write)),
      events_(clusters.home()->client, app_name(*definition.kind) + "-controller", host_name()),
      passes_("ovenbird_operator_passes_total", "Passes over a resource.", kind_label(definition_)),
      failures_("ovenbird_operator_failures_total", "Passes that ended in an error.",
                kind_label(definition_)),
      depth_("ovenbird_operator_queue_depth", "Resources whose pass is due or running.",
             kind_label(definition_)),
      resources_("ovenbird_operator_resources", "Resources that are looked after.", kind_label(definition_)),
      delay_("ovenbird_operator_event_to_commit_seconds", "From a change to the end of its pass.",
             kind_label(definition_)) {
  clusters.home()->cache.follow(*definition_.kind, [this](const kube::Key& key) { wake(key); });
}

void Controller::wake(const kube::Key& key) {
  Subject* subject = lookup(subjects_, key);
  if (subject != nullptr && !subject->woken_at) subject->woken_at = Clock::now();
  const bool fighting = subject != nullptr && subject->streak > kLongestStreak;
  enqueue(key, fighting ? std::max(Clock::now(), subject->last_write + 1s) : Clock::now());
}

void Controller::enqueue(const kube::Key& key, Deadline due) {
  const Subject* subject = lookup(subjects_, key);
  const auto [lane, is_new] = lanes_.try_emplace(subject != nullptr ? subject->target : "", loop_);
  if (is_new) loop_.spawn(work(lane->first));
  lane->second.queue.add(key, due);
  lane->second.queued.pull();
}

void Controller::update_gauges() {
  std::size_t depth = 0;
  for (const auto& [target, lane] : lanes_)
    depth += lane.queue.count_due(Clock::now()) + (lane.is_visiting ? 1 : 0);
  depth_.set(depth);
  resources_.set(subjects_.size());
}

Task<> Controller::work(std::string target) {
  Lane& lane = lanes_.at(target);
  while (!lane.queue.empty()) {
    co_await lane.queued.wait(lane.queue.next_due());
    const std::optional<kube::Key> key = lane.queue.take(Clock::now());
    if (!key) continue;
    lane.is_visiting = true;
    update_gauges();
    const Deadline again = co_await visit(*key, target);
    if (again != kNever) enqueue(*key, again);
    lane.is_visiting = false;
    update_gauges();
    lane.queued.pull();  // So that the wait above only lets the rest of the loop run.
  }
  lanes_.erase(target);
}

Task<Deadline> Controller::visit(const kube::Key& key, const std::string& target) {
  Subject& subject = subjects_.try_emplace(key, clusters_, [this, key] { wake(key); }).first->second;
  if (subject.target != target) co_return Clock::now();
  try {
    const Document resource = subject.readers.home()->find(*definition_.kind, Scope::all, key);
    if (!resource) {
      subjects_.erase(key);
      co_return kNever;
    }
    subject.target = Owner::of(*definition_.kind, resource).target;
    if (subject.target != target) co_return Clock::now();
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
  if (resource.is_ending() && !Finalizers::are_on(definition_, resource)) co_return kNever;
  if (!resource.is_ending() && resource["spec"]["suspend"].flag()) {
    subject.readers.drop_unread();
    subject.target_missed_at.reset();
    json::object status = suspended_status(resource, now);
    if (status != resource["status"].object())
      co_await committer_.replace_status(resource, std::move(status));
    co_return kNever;
  }

  const Timestamp missed_at = subject.target_missed_at.value_or(now);
  const Timestamp deleted_at =
      parse_timestamp(resource["metadata"]["deletionTimestamp"].text()).value_or(now);
  Plan plan = Pass::run(definition_, resource, subject.readers, now,
                        std::max(missed_at, deleted_at) + abandon_after_);
  subject.readers.drop_unread();
  const bool wrote = co_await carry_out(resource, plan, subject);
  plan.misses_target |= resource.is_ending() && plan.failed && plan.steps.back().reason != kFinalizerError;
  // A resource that could not be let go must not begin to wait anew.
  if (plan.misses_target || !plan.failed)
    subject.target_missed_at = plan.misses_target ? std::optional(missed_at) : std::nullopt;
  co_await publish(resource, plan, wrote, now);
  if (plan.failed) {
    failures_.increment();
    co_return after(subject.backoff.next());
  }
  subject.backoff.reset();
  co_return plan.again_at ? after(std::min<Duration>(*plan.again_at - now, kLongestTimer)) : kNever;
}

// A write that is refused cuts the plan off at its step, unless that is an optional one.
Task<bool> Controller::carry_out(const Document& resource, Plan& plan, Subject& subject) {
  const Owner owner = Owner::of(*definition_.kind, resource);
  bool wrote = false;
  for (std::size_t at = 0; at < plan.steps.size(); ++at) {
    Step& step = plan.steps[at];
    for (const Write& write : step.writes) {
      try {
        wrote |= co_await committer_.carry_out(owner, write, subject.accepted);
      } catch (const Error& error) {
        step.holds = false;
        step.reason = write.error_reason;
        step.message = refusal_of(write, error);
        step.events.assign(1, {true, step.reason, step.message});
        plan.failed = true;
        if (step.is_optional) continue;
        step.status = at > 0 ? plan.steps[at - 1].status : resource["status"].object();
        plan.steps.resize(at + 1);
        break;
      }
    }
  }
  if (!wrote) co_return false;
  subject.streak = Clock::now() - subject.last_write < 3s ? subject.streak + 1 : 0;
  subject.last_write = Clock::now();
  co_return true;
}

Task<> Controller::publish(const Document& resource, const Plan& plan, bool wrote, Timestamp now) {
  const Document status(status_after(definition_, resource, plan.steps, now));
  const bool has_news =
      status.value() != resource["status"].value() && (plan.failed || !plan.changes_finalizers);
  if (has_news) co_await committer_.replace_status(resource, status.object());

  // An Event goes with a change, to the status or by its own step, so a restart repeats none.
  const kube::Reference about{definition_.kind, {resource.name_space(), resource.name()}, resource.uid()};
  for (const Step& step : plan.steps) {
    if (!has_news && (!wrote || step.writes.empty())) continue;
    for (const PendingEvent& event : step.events) {
      if (event.is_warning) {
        events_.warn(about, event.reason, event.message);
      } else {
        events_.inform(about, event.reason, event.message);
      }
    }
  }
  const Document after(json::object{{"status", status.value()}});
  if (has_news && after.is("Ready") != resource.is("Ready")) {
    log::info("{} {} is {}", definition_.kind->kind, about.key.str(),
              after.is("Ready") ? "ready" : "not ready: " + after.message_of("Ready"));
  }
}

}  // namespace ovenbird::operators
