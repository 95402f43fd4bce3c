#include "inspect/check/report.hpp"

#include "base/containers.hpp"
#include "inspect/drawing.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

const char* result_of(const Case& each) {
  return each.has_failed() ? "failed" : each.skipped.empty() ? "passed" : "skipped";
}

std::string way_of(const Case& each) {
  if (each.flow == "Pod" || each.flow == "Host") return "on " + each.client;
  return fmt::format("{} to {}, {}", each.client.empty() ? "this machine" : each.client,
                     each.target.empty() ? "the outside" : each.target,
                     family_name(each.attempt.target.family()));
}

// What the packets and the trace say together.
std::string conclusion(const Case& each) {
  if (!each.trace || each.trace->drop || each.outcome.failure == kGetsThrough) return {};
  const std::vector<Hop>& hops = each.trace->hops;
  std::string between;
  for (const Hop& hop : hops) {
    for (const Step& step : hop.steps) {
      if (step.action == "tunnel") between = fmt::format("the tunnel from {} to {}", step.from, step.to);
    }
    if (hop.role == "underlay" || hop.role == "external") between = "the underlay";
  }
  if (each.attempt.kind == Attempt::Kind::full_size && each.outcome.failure.contains("MTU"))
    return fmt::format(
        "Small packets get through, so {} has too small an MTU. A tunnel needs the pods' MTU and 58 bytes, or 78 over IPv6.",
        between.empty() ? "a link on this way" : between);
  if (each.attempt.kind == Attempt::Kind::look_up)
    return "The way to the DNS server is programmed. Look at its pods, and at the tunnels to them.";
  if (between.empty() || !each.outcome.failure.starts_with("no answer")) return {};
  return fmt::format(
      "The nodes are programmed to deliver it, so it or its reply is lost in {}: look at the network and firewalls between them.",
      between);
}

std::pair<std::size_t, std::string> order_of(const Case& each) {
  const auto group = std::string_view("NHPEGIMDCS").find(each.flow[0]);
  return {group * 100 + parse_integer(each.flow.substr(1), 0, 99).value_or(0), each.title};
}

}  // namespace

std::string report_text(const std::vector<Case>& cases) {
  std::map<std::pair<std::size_t, std::string>, std::vector<const Case*>> flows;
  for (const Case& each : cases) flows[order_of(each)].push_back(&each);
  std::vector<std::vector<std::string>> rows{{"FLOW", "WHAT", "RESULT", "NOTE"}};
  std::map<std::string, int> counts;
  std::string failures;
  for (const auto& [order, alike] : flows) {
    std::vector<std::string> failed;
    std::vector<std::string> reasons;
    for (const Case* each : alike) {
      if (each->has_failed()) {
        failed.push_back(way_of(*each));
        failures +=
            fmt::format("\n{} {}: {}\n", styled(kRed, each->flow + " failed"),
                        printable(each->title + ", " + way_of(*each)), printable(each->outcome.failure));
        if (each->trace) failures += draw_text(*each->trace);
        if (!each->trace_failure.empty()) failures += printable("No trace: " + each->trace_failure) + "\n";
        if (const std::string text = conclusion(*each); !text.empty()) failures += printable(text) + "\n";
      } else if (!each->skipped.empty()) {
        reasons.push_back(each->skipped);
      }
    }
    const std::size_t tried = alike.size() - reasons.size();
    sort_unique(reasons);
    const char* result = !failed.empty() ? "FAILED" : tried > 0 ? "passed" : "skipped";
    ++counts[result];
    std::string note = tried == 0 ? join(reasons, "; ")
                                  : fmt::format("{} of {}", failed.empty() ? tried : failed.size(), tried);
    if (!failed.empty()) note += ": " + failed.front() + (failed.size() > 1 ? ", …" : "");
    if (failed.empty() && tried > 0 && !reasons.empty()) note += "; others skipped: " + join(reasons, "; ");
    rows.push_back({alike.front()->flow, alike.front()->title, result, note});
  }
  const std::string sum =
      fmt::format("{} passed, {} failed, {} skipped", counts["passed"], counts["FAILED"], counts["skipped"]);
  return fmt::format("{}{}\n{}\n", failures.empty() ? "" : failures + "\n", table(rows),
                     styled(failures.empty() ? kGreen : kRed, sum));
}

json::object report_json(const std::vector<Case>& cases) {
  json::array checks;
  for (const Case& each : cases) {
    json::object out{{"flow", each.flow},
                     {"title", each.title},
                     {"result", result_of(each)},
                     {"from", each.client},
                     {"to", each.target}};
    if (each.flow != "Pod" && each.flow != "Node" && each.flow != "Host")
      out["family"] = family_name(each.attempt.target.family());
    operators::set_text(out, "reason", each.has_failed() ? each.outcome.failure : each.skipped);
    operators::set_text(out, "source", each.outcome.source);
    operators::set_text(out, "hint", each.trace_failure.empty() ? conclusion(each) : each.trace_failure);
    if (each.trace) out["trace"] = to_json(*each.trace);
    checks.push_back(std::move(out));
  }
  return {{"verdict", std::ranges::any_of(cases, &Case::has_failed) ? "failed" : "passed"},
          {"checks", std::move(checks)}};
}

}  // namespace ovenbird::inspect
