#include <map>
#include <set>

#include "base/containers.hpp"
#include "embedded.hpp"
#include "inspect/drawing.hpp"
#include "inspect/terminal.hpp"

// Each node on the way is a column with all the parts of its zone, between the transit switch above and the
// underlay below.
namespace ovenbird::inspect {
namespace {

constexpr int kColumn = 520;
constexpr int kPartWidth = 132;
constexpr int kPartHeight = 46;
constexpr std::size_t kLongestName = 21;

struct Spot {
  std::string_view part;
  int x;
  int y;
};

// Of a node's parts, within its column. A packet may begin at one pod and end at another.
constexpr auto kSpots = std::to_array<Spot>({{"pod", 94, 150},
                                             {"other-pod", 94, 225},
                                             {"switch", 260, 150},
                                             {"cluster-router", 426, 150},
                                             {"management-port", 260, 225},
                                             {"join-switch", 426, 225},
                                             {"host", 260, 300},
                                             {"gateway-router", 426, 300},
                                             {"bridge", 260, 375},
                                             {"external-switch", 426, 375}});
constexpr auto kBars =
    std::to_array<Spot>({{"transit-switch", 0, 35}, {"underlay", 0, 462}, {"external", 0, 532}});

struct Link {
  std::string_view one;
  std::string_view other;
  const char* line;  // Within the column.
};

constexpr auto kLinks = std::to_array<Link>({{"pod", "switch", "M94 150H260"},
                                             {"other-pod", "switch", "M94 225H177V160H260"},
                                             {"switch", "cluster-router", "M260 150H426"},
                                             {"cluster-router", "transit-switch", "M426 150V35"},
                                             {"switch", "management-port", "M260 150V225"},
                                             {"management-port", "host", "M260 225V300"},
                                             {"host", "bridge", "M260 300V375"},
                                             {"cluster-router", "join-switch", "M426 150V225"},
                                             {"join-switch", "gateway-router", "M426 225V300"},
                                             {"gateway-router", "external-switch", "M426 300V375"},
                                             {"external-switch", "bridge", "M426 375H260"},
                                             {"bridge", "underlay", "M260 375V462"},
                                             {"host", "underlay", "M260 300H150V462"}});

class Picture {
 public:
  explicit Picture(const Trace& trace) {
    Place previous;
    for (const Hop& hop : trace.hops) {
      const bool is_bar = contains(kBars, hop.role, &Spot::part);
      if (!hop.node.empty() && !contains(nodes_, hop.node)) nodes_.push_back(hop.node);
      // Neutron's parts take the places of the pod network's.
      Place place{is_bar ? "" : hop.node, hop.role == "port"     ? "pod"
                                          : hop.role == "router" ? "cluster-router"
                                                                 : hop.role};
      if (place.second == "pod" && visits_.contains(place) && visits_[place].name != hop.name)
        place.second = "other-pod";
      Visits& visits = visits_[place];
      visits.name = hop.role == "underlay" ? "" : hop.name;
      visits.numbers.push_back(std::to_string(&hop - trace.hops.data() + 1));
      // The outside lies beyond the underlay.
      const auto near = [](const Place& each) {
        return each.second == "external" ? Place{"", "underlay"} : each;
      };
      taken_.insert({{near(previous), near(place)}, {near(place), near(previous)}});
      previous = last_ = place;
    }
    for (const Hop& hop : trace.hops) {
      if (hop.role == "external") visits_.try_emplace({"", "underlay"});
    }
  }

  std::string svg() const {
    const int width = kColumn * static_cast<int>(nodes_.size());
    std::string out = fmt::format(
        R"(<svg viewBox="0 0 {0} 565" style="max-width:{0}px" role="img" aria-label="The packet's way">)",
        width);
    out += fmt::format(R"(<path class="link{}" d="M{} 462V532"/>)",
                       visits_.contains({"", "external"}) ? " lit" : "", width / 2);
    for (std::size_t at = 0; at < nodes_.size(); ++at)
      out += fmt::format("\n<g transform=\"translate({})\">{}</g>", at * kColumn, column(nodes_[at]));
    for (const Spot& bar : kBars)
      out += part({"", std::string(bar.part)}, width / 2, bar.y, bar.part == "external" ? 240 : width - 24);
    return out + "\n</svg>";
  }

 private:
  // A node's name, or none for a bar; and a part.
  using Place = std::pair<std::string, std::string>;
  struct Visits {
    std::string name;
    std::vector<std::string> numbers;
  };

  std::string column(const std::string& node) const {
    std::string out = fmt::format(R"(<rect class="node" x="12" y="84" width="{}" height="334" rx="10"/>)"
                                  R"(<text class="title" x="28" y="108">{}</text>)",
                                  kColumn - 24, html(node));
    for (const Link& link : kLinks) {
      const bool is_lit = taken_.contains({{node, std::string(link.one)}, {node, std::string(link.other)}}) ||
                          taken_.contains({{node, std::string(link.one)}, {"", std::string(link.other)}});
      if (link.one != "other-pod" || is_lit)
        out += fmt::format(R"(<path class="link{}" d="{}"/>)", is_lit ? " lit" : "", link.line);
    }
    for (const Spot& spot : kSpots) {
      const Place place{node, spot.part};
      if (spot.part != "other-pod" || visits_.contains(place)) out += part(place, spot.x, spot.y, kPartWidth);
    }
    return out;
  }

  std::string part(const Place& place, int x, int y, int width) const {
    const Visits* visits = lookup(visits_, place);
    const std::string name = visits != nullptr ? visits->name : "";
    const std::string role = place.second == "other-pod" ? "pod" : role_in_words(place.second);
    const int left = x - width / 2;
    const int top = y - kPartHeight / 2;
    std::string out = fmt::format(
        "\n"
        R"(<g class="part{}{}"><title>{}</title><rect x="{}" y="{}" width="{}" height="{}" rx="{}"/>)"
        R"(<text x="{}" y="{}">{}</text>)",
        visits != nullptr ? " lit" : "", place == last_ ? " last" : "", html(name.empty() ? role : name),
        left, top, width, kPartHeight, role.ends_with("router") ? kPartHeight / 2 : 6, x,
        name.empty() ? y + 5 : y - 2, role);
    if (!name.empty()) {
      const bool is_long = name.size() > kLongestName && width == kPartWidth;
      out += fmt::format(R"(<text class="name" x="{}" y="{}">{}</text>)", x, y + 13,
                         html(is_long ? name.substr(0, kLongestName - 1) + "…" : name));
    }
    out += "</g>";
    if (visits == nullptr || visits->numbers.empty()) return out;
    const std::string numbers = join(visits->numbers, ", ");
    const int badge = 12 + 7 * static_cast<int>(numbers.size());
    return out +
           fmt::format(
               R"(<g class="badge"><rect x="{}" y="{}" width="{}" height="18" rx="9"/><text x="{}" y="{}">{}</text></g>)",
               left - 6, top - 9, badge, left - 6 + badge / 2, top + 4, numbers);
  }

  std::vector<std::string> nodes_;
  std::map<Place, Visits> visits_;
  std::set<std::pair<Place, Place>> taken_;
  Place last_;
};

}  // namespace

std::string draw_page(const Trace& trace) {
  std::string rows;
  for (const Hop& hop : trace.hops) {
    rows += fmt::format("<tr><td>{}<td>{}<td>{}<td>{}<td>{}\n", &hop - trace.hops.data() + 1, html(hop.node),
                        html(role_in_words(hop.role)), html(hop.name),
                        join(hop.steps, "<br>", [](const Step& step) { return html(step_in_words(step)); }));
  }
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>
{1}</style>
<body class="{2}">
<h1>{0}</h1>
<p class="verdict">{3}</p>
<figure>{4}</figure>
<table>
<tr><th>Hop<th>Node<th>Part<th>Name<th>What it does
{5}</table>
)",
                     html(trace.question()), kEmbedded.at("page.css"), trace.drop ? "dropped" : "delivered",
                     html(trace.verdict()) +
                         join(trace.notes, "", [](const std::string& note) { return "<br>" + html(note); }),
                     Picture(trace).svg(), rows);
}

}  // namespace ovenbird::inspect
