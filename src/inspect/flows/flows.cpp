#include "inspect/flows/flows.hpp"

#include "inspect/flows/flow_page.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

// While following, later lines have to fit under the same heads.
std::string flow_lines(const FlowAnswer& answer, bool has_heads, std::vector<std::size_t>& widths) {
  std::vector<std::vector<std::string>> rows;
  if (has_heads) rows.emplace_back(kFlowHeads.begin(), kFlowHeads.end());
  for (const auto& [flow, count] : in_order(without_families(answer.flows)))
    rows.push_back(flow_cells(flow, count));
  return table(rows, has_heads, widths);
}

}  // namespace

void run_flows(const CommonOptions& common, const FlowsOptions& options) {
  if (options.follows && common.output == "html")
    fail("--follow does not go with -o html, which is one page");
  Session session(common);
  const std::string name_space = options.of_all_namespaces ? "" : session.name_space();
  json::object spec{{"sinceSeconds", options.since.count()}, {"follow", options.follows}};
  operators::set_text(spec, "pod", options.pod);
  operators::set_text(spec, "verdict", options.verdict);
  FlowQuery query(session, name_space, std::move(spec));
  std::optional<FlowAnswer> answer = query.first();
  if (!query.has_any_answer()) throw Error(answer->notes.front());

  const std::string subject =
      fmt::format("{}flows {}{} since {}", options.verdict.empty() ? "" : options.verdict + " ",
                  options.pod.empty() ? "" : fmt::format("of {} ", options.pod),
                  name_space.empty() ? "in all namespaces" : "in the namespace " + name_space,
                  local_time(network::current_second() - options.since.count()));
  if (common.output == "html") return print(draw_flow_page(subject, *answer));
  std::vector<std::size_t> widths;
  for (bool is_first = true; answer; is_first = false) {
    if (common.output == "json") {
      print((options.follows ? json::serialize(to_json(*answer)) : pretty(to_json(*answer))) + "\n");
    } else {
      if (!answer->flows.empty()) print(flow_lines(*answer, widths.empty(), widths));
      if (answer->flows.empty() && is_first) print_note(fmt::format("There are no {}.", subject));
      std::ranges::for_each(answer->notes, print_note);
    }
    answer = options.follows ? query.next() : std::nullopt;
  }
}

}  // namespace ovenbird::inspect
