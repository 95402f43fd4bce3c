#include "base/containers.hpp"
#include "base/ip.hpp"
#include "base/text.hpp"
#include "operators/ovn/central.hpp"
#include "operators/ovn/member/report.hpp"

namespace ovenbird::operators::ovn {
namespace {

// On a member's pod: the number of the last entry of its journal that has an Event.
constexpr const char* kRecorded = "ovenbird.io/recorded-entry";
constexpr const char* kRunbook = "docs/guides/lost-database.md";

// Only one member may ever found the cluster: the first whose pod runs. Its name is stored before its pod is
// annotated.
void choose_founder(const Database& database, const std::vector<PodView>& pods) {
  DatabaseStatus& status = database.status;
  status.founded = *database.stored.founded || std::ranges::any_of(pods, &PodView::is_ready);
  if (*status.founded) return status.founder.clear();
  for (const PodView& pod : pods) {
    if (status.founder.empty() && pod.has_started && !pod.is_ending) status.founder = pod.name;
  }
}

member::Report report_of(Pass& pass, const Database& database, const PodView& pod) {
  const auto address = IpAddress::parse(pod.pod_ip);
  if (!address || !pod.is_running || pod.object.annotation(member::kElectionTimer).empty()) return {};
  const bool is_calm = pod.is_ready && database.stored.ready_replicas == database.spec.replicas &&
                       database.stored.election_timer_ms == database.spec.election_timer_ms;
  const Endpoint endpoint{&kPods,
                          {pass.name_space(), pod.name},
                          member::kReportPort,
                          "http://" + address->with_port(member::kReportPort)};
  const Answer answer = pass.cluster().ask(endpoint, is_calm ? 30s : 2s);
  return answer.is_good() ? member::Report::read(answer.text) : member::Report();
}

// Annotations reach a member within seconds, and restart nothing.
void tend_member(Pass& pass, const Database& database, const PodView& pod, const member::Report& report) {
  json::object changes;
  const std::string timer = std::to_string(database.spec.election_timer_ms);
  if (pod.object.annotation(member::kElectionTimer) != timer) changes[member::kElectionTimer] = timer;

  const bool may_found = !pod.object.annotation(member::kFoundCluster).empty();
  if (may_found && pod.is_ready) changes[member::kFoundCluster] = nullptr;
  if (!may_found && !*database.status.founded && pod.name == database.stored.founder)
    changes[member::kFoundCluster] = "true";

  const std::int64_t recorded = parse_integer(pod.object.annotation(kRecorded), 0, INT32_MAX).value_or(0);
  for (const member::Entry& entry : report.journal) {
    if (entry.number <= recorded) continue;
    using enum member::Deed;
    if (entry.deed == declined) changes[member::kFoundCluster] = nullptr;
    const bool is_warning = contains(std::array{removed_peer, healed, declined}, entry.deed);
    (pass.*(is_warning ? &Pass::warn : &Pass::inform))(std::string(member::reason_of(entry.deed)),
                                                       fmt::format("{}: {}", pod.name, entry.text));
    changes[kRecorded] = std::to_string(entry.number);
  }
  if (changes.empty()) return;
  json::object patch;
  object_at(patch, "metadata")["annotations"] = std::move(changes);
  pass.patch(kPods, pod.object, std::move(patch));
}

void report_outage(Pass& pass, const Database& database, const std::vector<member::State>& states) {
  const bool is_lost = std::ranges::count_if(states, member::has_lost_data) == database.spec.replicas;
  const std::string way_out =
      fmt::format("annotate one pod with {}=true, as {} describes", member::kFoundCluster, kRunbook);
  const std::string message =
      is_lost
          ? fmt::format("Every member of {} has lost its data; {}", database.name, way_out)
          : fmt::format("No member of {} is ready. If the logs of all say that they are empty or damaged, {}",
                        database.name, way_out);
  pass.is_down(is_lost ? "DataLost" : "StatefulSetProgressing", message);
  if (pass.resource().message_of(database.condition) != message)
    pass.warn(is_lost ? "DataLost" : "DatabaseUnavailable", message);
}

}  // namespace

void oversee_members(Pass& pass, const Database& database) {
  const std::vector<PodView> pods = pods_of(pass, database.component);
  DatabaseStatus& status = database.status;
  choose_founder(database, pods);
  // The StatefulSet counts a moment later.
  status.ready_replicas =
      std::max<std::int64_t>(Rollout::read(pass.child(kStatefulSets, database.name)).ready,
                             std::ranges::count_if(pods, &PodView::is_ready));
  std::vector<member::State> states;
  for (const PodView& pod : pods) {
    if (pod.is_ending) continue;
    const member::Report report = report_of(pass, database, pod);
    tend_member(pass, database, pod, report);
    states.push_back(report.state);
    if (report.election_timer_ms) status.election_timer_ms = report.election_timer_ms;
  }
  if (status.is_down()) {
    report_outage(pass, database, states);
  } else if (!status.founder.empty()) {
    pass.lacks("StatefulSetProgressing", fmt::format("Waiting for {} to found the cluster", status.founder));
  }
}

}  // namespace ovenbird::operators::ovn
