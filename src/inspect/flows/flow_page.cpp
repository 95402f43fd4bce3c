#include "inspect/flows/flow_page.hpp"

#include <deque>

#include "base/digest.hpp"
#include "embedded.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

constexpr std::size_t kMostBoxes = 80;
constexpr std::size_t kMostEdges = 300;
constexpr int kMostColumns = 4;
constexpr int kBoxWidth = 180;
constexpr int kBoxHeight = 42;
constexpr int kColumnStep = 300;
constexpr int kRowStep = 58;
constexpr std::size_t kLongestLabel = 24;

// From one workload to another, and whether it is dropped.
using EdgeKey = std::tuple<std::string, std::string, bool>;

EdgeKey edge_of(const network::Flow& flow) {
  return {flow.source.group(), flow.destination.group(), flow.is_dropped()};
}

// Clients stand to the left of their servers.
class WorkloadMap {
 public:
  explicit WorkloadMap(const network::FlowCounts& flows) {
    std::map<EdgeKey, Edge> all;
    for (const auto& [flow, count] : flows) {
      Edge& edge = all[edge_of(flow)];
      edge.count += count.count;
      edge.ports.insert(port_text(flow));
    }
    // Where not all fit, drops come first, and then the busiest.
    std::vector<std::pair<EdgeKey, Edge>> sorted(all.begin(), all.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& each) {
      return std::pair(std::get<bool>(each.first), each.second.count);
    });
    for (auto& [key, edge] : sorted) {
      const auto& [from, to, is_dropped] = key;
      const std::size_t more = (boxes_.contains(from) ? 0 : 1) + (boxes_.contains(to) ? 0 : 1);
      if (boxes_.size() + more > kMostBoxes || edges_.size() == kMostEdges) continue;
      boxes_[from].servers.push_back(to);
      boxes_[to].has_client |= from != to;
      edge.number = edges_.size();
      edges_.emplace(key, std::move(edge));
    }
    left_out_ = all.size() - edges_.size();
    place();
  }

  // What a row of the table refers to its edge by.
  std::string number_of(const network::Flow& flow) const {
    const Edge* edge = lookup(edges_, edge_of(flow));
    return edge != nullptr ? std::to_string(edge->number) : "";
  }

  std::string figure() const {
    if (boxes_.empty()) return {};
    int columns = 0;
    for (const auto& [name, box] : boxes_) columns = std::max(columns, box.column + 1);
    std::string out = fmt::format(
        R"(<figure><svg viewBox="-10 -10 {0} {1}" style="max-width:{0}px" role="img" aria-label="Who talks to whom">)"
        R"(<marker id="allowed" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>)"
        R"(<marker id="dropped" viewBox="0 0 8 8" refX="10" refY="4" markerWidth="5" markerHeight="5" orient="auto"><path d="M0 0L8 8M0 8L8 0"/></marker>)",
        columns * kColumnStep - 30, std::ranges::max(rows_) * kRowStep + 4);
    for (const auto& [key, edge] : edges_) out += draw(key, edge);
    for (const auto& [name, box] : boxes_) out += draw(name, box);
    return out +
           fmt::format(
               "</svg>\n<figcaption>A red, dashed line is dropped traffic. Choose a box to see its flows.{}</figcaption></figure>",
               left_out_ == 0
                   ? ""
                   : fmt::format(" The map leaves out {}; the table has all.", counted(left_out_, "line")));
  }

 private:
  struct Edge {
    std::uint64_t count = 0;
    std::set<std::string> ports;
    std::size_t number = 0;
  };
  struct Box {
    std::vector<std::string> servers;
    bool has_client = false;
    int column = -1;
    int row = 0;
  };

  void place() {
    std::deque<Box*> waiting;
    const auto put = [&](Box& box, int column) {
      if (box.column >= 0) return;
      box.column = std::min(column, kMostColumns - 1);
      box.row = rows_.at(box.column)++;
      waiting.push_back(&box);
    };
    // The second round is for those that talk in a circle.
    for (const bool has_client : {false, true}) {
      for (auto& [name, box] : boxes_) {
        if (box.has_client == has_client && !box.servers.empty()) put(box, 0);
        for (; !waiting.empty(); waiting.pop_front()) {
          for (const std::string& server : waiting.front()->servers)
            put(boxes_.at(server), waiting.front()->column + 1);
        }
      }
    }
  }

  int top_of(const Box& box) const {
    return (2 * box.row + std::ranges::max(rows_) - rows_.at(box.column)) * kRowStep / 2;
  }

  std::string draw(const EdgeKey& key, const Edge& edge) const {
    const auto& [from_name, to_name, is_dropped] = key;
    const Box& from = boxes_.at(from_name);
    const Box& to = boxes_.at(to_name);
    const int middle = kBoxHeight / 2 + (is_dropped ? 6 : -6);
    // It leaves by the side that faces the other box, and within a column by the right.
    const int leaves = from.column > to.column ? -1 : 1;
    const int arrives = from.column < to.column ? -1 : 1;
    const auto side = [](const Box& box, int sign) {
      return box.column * kColumnStep + (sign > 0 ? kBoxWidth : 0);
    };
    const int start = top_of(from) + middle;
    const int end = top_of(to) + middle + (&from == &to ? 10 : 0);
    constexpr int kBend = 70;
    const char* verdict = is_dropped ? "dropped" : "allowed";
    return fmt::format(
        "\n"
        R"svg(<path class="edge {0}" data-edge="{1}" marker-end="url(#{0})" d="M{2} {3}C{4} {3} {5} {7} {6} {7}"><title>{8}</title></path>)svg",
        verdict, edge.number, side(from, leaves), start, side(from, leaves) + leaves * kBend,
        side(to, arrives) + arrives * kBend, side(to, arrives), end,
        html(fmt::format("{} to {}: {} {} on {}", from_name, to_name, edge.count, verdict,
                         some_of({edge.ports.begin(), edge.ports.end()}))));
  }

  std::string draw(const std::string& name, const Box& box) const {
    const auto cut = [](const std::string& text) {
      return html(text.size() > kLongestLabel ? text.substr(0, kLongestLabel - 1) + "…" : text);
    };
    const std::size_t slash = name.rfind('/');
    return fmt::format(
        "\n"
        R"svg(<g class="part lit box" tabindex="0" data-name="{0}" transform="translate({1} {2})"><title>{0}</title>)svg"
        R"(<rect width="{3}" height="{4}" rx="6"/><text x="{5}" y="18">{6}</text><text class="name" x="{5}" y="33">{7}</text></g>)",
        html(name), box.column * kColumnStep, top_of(box), kBoxWidth, kBoxHeight, kBoxWidth / 2,
        cut(name.substr(slash + 1)), cut(slash == std::string::npos ? "address" : name.substr(0, slash)));
  }

  std::map<std::string, Box> boxes_;
  std::map<EdgeKey, Edge> edges_;
  std::array<int, kMostColumns> rows_{};
  std::size_t left_out_ = 0;
};

}  // namespace

std::string draw_flow_page(const std::string& subject, const FlowAnswer& answer) {
  const network::FlowCounts flows = without_families(answer.flows);
  const WorkloadMap map(flows);
  auto sorted = in_order(flows);
  std::ranges::reverse(sorted);
  const std::string rows = join(sorted, "\n", [&](const auto& each) {
    const network::Flow& flow = each.first;
    return fmt::format(R"(<tr class="{}" data-edge="{}" data-ends="{} {}"><td>{})",
                       flow.is_dropped() ? "dropped" : "allowed", map.number_of(flow),
                       html(flow.source.group()), html(flow.destination.group()),
                       join(flow_cells(flow, each.second), "<td>", html));
  });
  const std::string_view script = kEmbedded.at("flow_page.js");
  const auto hash = sha256(script);
  std::string title = subject;
  title.front() = static_cast<char>(std::toupper(title.front()));
  return fmt::format(
      R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{6}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>
{1}</style>
<body class="flows">
<h1>{0}</h1>
{2}{3}
<form>
<input id="filter" type="search" placeholder="Filter by any words, such as a name or a port" aria-label="Filter">
<select id="verdict" aria-label="Verdict"><option value="">Any verdict<option>dropped<option>allowed</select>
<output id="shown"></output>
</form>
<table>
<thead><tr><th>Time<th>Source<th>Destination<th>Port<th>Verdict<th>Count<th>Cause
<tbody>
{4}
</table>
<script>{5}</script>
)",
      html(title), kEmbedded.at("page.css"),
      join(answer.notes, "",
           [](const std::string& note) { return "<p class=\"note\">" + html(note) + "</p>\n"; }),
      map.figure(), rows, script, base64_encode(std::string(hash.begin(), hash.end())));
}

}  // namespace ovenbird::inspect
