#include "inspect/drawing.hpp"

#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

std::string mermaid_text(std::string_view text) { return escaped(printable(text), "\"#&<>`%", "#{};"); }

}  // namespace

std::string role_in_words(std::string role) {
  std::ranges::replace(role, '-', ' ');
  return role == "external" ? "outside" : role;
}

std::string step_in_words(const Step& step) {
  return step.object.empty() ? step.text : fmt::format("{}  [{}]", step.text, spoken(step.object));
}

std::string draw_text(const Trace& trace) {
  std::string out = styled(kBold, printable(trace.question())) + "\n";
  std::string node = "\n";
  for (const Hop& hop : trace.hops) {
    if (std::exchange(node, hop.node) != hop.node)
      out += "\n" + (node.empty() ? "" : styled(kFaint, "on " + printable(node)) + "\n");
    const bool is_last = &hop == &trace.hops.back();
    const std::string mark = !is_last ? "●" : trace.drop ? styled(kRed, "✗") : styled(kGreen, "✓");
    out += fmt::format("  {} {:<16} {}\n", mark, printable(role_in_words(hop.role)), printable(hop.name));
    for (const Step& step : hop.steps)
      out += fmt::format("  {}   {}\n", is_last ? " " : "│", printable(step_in_words(step)));
  }
  const std::string verdict = printable(trace.verdict());
  const auto first_word = verdict.find_first_of(" ,");
  out += "\n" + styled(trace.drop ? kRed : kGreen, verdict.substr(0, first_word)) +
         verdict.substr(first_word) + "\n";
  for (const std::string& note : trace.notes) out += "\n" + printable(note) + "\n";
  return out;
}

std::string draw_mermaid(const Trace& trace) {
  std::string out = "flowchart TB\n";
  std::string node;
  for (std::size_t at = 0; at < trace.hops.size(); ++at) {
    const Hop& hop = trace.hops[at];
    if (hop.node != node && !node.empty()) out += "  end\n";
    if (std::exchange(node, hop.node) != hop.node && !node.empty())
      out += fmt::format("  subgraph node{}[\"{}\"]\n", at, mermaid_text(node));
    out += fmt::format("{}hop{}[\"{}: {}", node.empty() ? "  " : "    ", at,
                       mermaid_text(role_in_words(hop.role)), mermaid_text(hop.name));
    for (const Step& step : hop.steps) out += "<br>" + mermaid_text(step_in_words(step));
    out += "\"]\n";
  }
  if (!node.empty()) out += "  end\n";
  out += fmt::format("  verdict([\"{}\"])\n ",
                     mermaid_text(trace.verdict()) + join(trace.notes, "", [](const std::string& note) {
                       return "<br>" + mermaid_text(note);
                     }));
  for (std::size_t at = 0; at < trace.hops.size(); ++at) out += fmt::format(" hop{} -->", at);
  return out + fmt::format(" verdict\n  style verdict stroke:{},stroke-width:3px\n",
                           trace.drop ? "#d1242f" : "#1a7f37");
}

}  // namespace ovenbird::inspect
