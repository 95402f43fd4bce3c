#include "operators/kit/status.hpp"

#include <fmt/core.h>

#include "base/containers.hpp"

namespace ovenbird::operators {
namespace {

constexpr std::size_t kLongestMessage = 2000;

std::string shortened(std::string message) {
  if (message.size() <= kLongestMessage) return message;
  std::size_t end = kLongestMessage;
  while ((message[end] & 0xc0) == 0x80) --end;  // Not inside a UTF-8 sequence.
  return message.substr(0, end) + "...";
}

json::array::iterator find_condition(json::array& conditions, std::string_view type) {
  return std::ranges::find_if(
      conditions, [&](const json::value& each) { return find_text(each.as_object(), {"type"}) == type; });
}

void set_condition(json::array& conditions, const Document& resource, const Step& step, Timestamp now) {
  const Document before = resource.condition(step.condition);
  const char* status = step.holds ? "True" : "False";
  const std::string since = before["status"].text() == status ? before["lastTransitionTime"].text() : "";
  json::object condition{
      {"type", step.condition},
      {"status", status},
      {"reason", step.reason},
      {"message", shortened(step.message)},
      {"observedGeneration", resource.generation()},
      {"lastTransitionTime", since.empty() ? format_timestamp(now).substr(0, 19) + "Z" : since}};
  const auto at = find_condition(conditions, step.condition);
  if (at == conditions.end()) {
    conditions.push_back(std::move(condition));
  } else {
    *at = std::move(condition);
  }
}

// An outage is worse than a fault, and a fault is worse than waiting.
int severity(const Step& step) {
  if (step.holds || !step.counts_for_ready) return 0;
  if (step.is_outage) return 3;
  return contains(step.events, step.message, &PendingEvent::message) ? 2 : 1;
}

Step readiness(const KindDefinition& definition, const std::vector<Step>& steps) {
  Step ready{.condition = "Ready", .reason = "NotAllReady"};
  int worst = 0;
  for (const Step& first : steps) {
    // A condition may have several steps, and the last one decides.
    const Step& step = *std::ranges::find(steps.rbegin(), steps.rend(), first.condition, &Step::condition);
    if (severity(step) <= worst) continue;
    worst = severity(step);
    ready.message = fmt::format("{}: {}", step.condition, step.message);
  }
  if (worst > 0) return ready;
  for (const std::string& condition : definition.conditions) {
    if (contains(steps, condition, &Step::condition)) continue;
    ready.message = condition + " has not been checked yet";
    return ready;
  }
  return {.condition = "Ready", .holds = true, .reason = "AllReady", .message = "Every condition holds"};
}

}  // namespace

json::object status_after(const KindDefinition& definition, const Document& resource,
                          const std::vector<Step>& steps, Timestamp now) {
  json::object status = steps.empty() ? resource["status"].object() : steps.back().status;
  status["observedGeneration"] = resource.generation();
  copy_to(status, "conditions", resource["status"]["conditions"]);
  json::array& conditions = array_at(status, "conditions");
  if (const auto at = find_condition(conditions, "Suspended"); at != conditions.end()) conditions.erase(at);
  set_condition(conditions, resource, readiness(definition, steps), now);
  for (const Step& step : steps) set_condition(conditions, resource, step, now);
  return status;
}

json::object suspended_status(const Document& resource, Timestamp now) {
  json::object status = resource["status"].object();
  const Step suspended{.condition = "Suspended",
                       .holds = true,
                       .reason = "Suspended",
                       .message = "spec.suspend is set, so nothing is changed or repaired"};
  set_condition(array_at(status, "conditions"), resource, suspended, now);
  return status;
}

}  // namespace ovenbird::operators
