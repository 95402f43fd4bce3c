#include "preview/report.hpp"

#include "inspect/terminal.hpp"

namespace ovenbird::preview {
namespace {

using Rows = std::vector<std::vector<std::string>>;
using network::PortRange;

// Above the first, lines that differ in one end become one. What is in use is always shown.
constexpr std::size_t kMostUnfolded = 30;
constexpr std::size_t kMostLines = 100;

std::vector<std::string> range_texts(const std::vector<PortRange>& ranges) {
  std::vector<std::string> texts = transformed(ranges, [](const PortRange& range) {
    return range.first == 1 && range.last == 65535 ? protocol_name(range.protocol) : range_text(range);
  });
  if (!ranges.empty() && ranges.front().protocol == kNoPorts)
    std::rotate(texts.begin(), texts.begin() + 1, texts.end());
  return texts;
}

std::string ports_in_words(PortSets& sets, PortSets::Id ports) {
  constexpr std::size_t kMostPorts = 6;
  if (ports == PortSets::kAll) return "all";
  const std::vector<PortRange>& rest = sets.ranges(sets.without(PortSets::kAll, ports));
  if (rest.size() < sets.ranges(ports).size())
    return "all but " + inspect::some_of(range_texts(rest), kMostPorts);
  return inspect::some_of(range_texts(sets.ranges(ports)), kMostPorts);
}

// Exact, and with each port that is declared or in use on its own, so that a script finds it by its name.
json::array ports_in_json(const PortSets& sets, const Entry& entry) {
  std::vector<PortRange> apart = sets.ranges(entry.in_use);
  for (const network::NamedPort& port : entry.declared)
    apart.push_back({port.protocol, port.number, port.number});
  sort_unique(apart);
  json::array texts;
  for (const PortRange& range : sets.ranges(entry.ports)) {
    int next = range.first;
    const auto put_up_to = [&](int last) {
      if (next > last) return;
      texts.emplace_back(
          range_text({range.protocol, static_cast<std::uint16_t>(next), static_cast<std::uint16_t>(last)}));
      next = last + 1;
    };
    for (const PortRange& each : apart) {
      if (each.protocol != range.protocol) continue;
      for (int port = std::max<int>(each.first, next); port <= std::min(each.last, range.last); ++port) {
        put_up_to(port - 1);
        put_up_to(port);
      }
    }
    put_up_to(range.last);
  }
  return texts;
}

json::array text_list(const std::vector<std::string>& texts) {
  return json::array(texts.begin(), texts.end());
}

json::object entry_json(const PortSets& sets, const Entry& entry) {
  json::object out{{"source", entry.source}, {"destination", entry.destination}};
  out["ports"] = ports_in_json(sets, entry);
  out["in_use"] = entry.in_use != PortSets::kNone;
  if (entry.in_use != PortSets::kNone)
    out["ports_in_use"] = ports_in_json(sets, {.ports = entry.in_use, .in_use = entry.in_use});
  if (!entry.addresses_in_use.empty()) out["addresses_in_use"] = text_array(entry.addresses_in_use);
  if (entry.family) out["family"] = family_name(*entry.family);
  if (!entry.except.empty()) out["except"] = text_list(entry.except);
  if (entry.pairs > 1) out["pairs"] = entry.pairs;
  return out;
}

std::vector<std::string> entry_cells(PortSets& sets, const Entry& entry) {
  std::vector<std::string> cells{entry.source, entry.destination, ports_in_words(sets, entry.ports),
                                 inspect::some_of(range_texts(sets.ranges(entry.in_use)), 6)};
  const bool is_inbound = Subnet::parse(entry.source).has_value();
  if (!entry.except.empty()) cells[is_inbound ? 0 : 1] += " except " + inspect::some_of(entry.except, 2);
  if (!entry.addresses_in_use.empty())
    cells[3] += " with " + inspect::some_of(transformed(entry.addresses_in_use, &IpAddress::str), 2);
  if (entry.family) cells[2] += fmt::format(" ({} only)", family_name(*entry.family));
  return cells;
}

// Each line goes with those that share its source, or else its destination, whichever are more.
Rows folded(const Rows& lines) {
  using Shared = std::tuple<std::size_t, std::string, std::string>;
  std::map<Shared, std::size_t> sizes;
  for (const auto& line : lines) {
    for (const std::size_t end : {0U, 1U}) ++sizes[{end, line[end], line[2]}];
  }
  std::map<Shared, std::vector<std::string>> others;
  for (const auto& line : lines) {
    const std::size_t end = sizes[{0, line[0], line[2]}] >= sizes[{1, line[1], line[2]}] ? 0 : 1;
    others[{end, line[end], line[2]}].push_back(line[1 - end]);
  }
  return transformed(others, [](const auto& each) {
    const auto& [end, name, ports] = each.first;
    std::vector<std::string> line{inspect::some_of(each.second, 2), inspect::some_of(each.second, 2), ports,
                                  ""};
    line[end] = name;
    return line;
  });
}

struct Section {
  std::string title;
  Rows rows;  // The heads first.
  std::string footer;
};

Section section_of(const Report& report, bool is_opened) {
  const std::vector<Entry>& entries = is_opened ? report.differences.opened : report.differences.closed;
  Section section{.rows = {{"SOURCE", "DESTINATION", "PORTS", is_opened ? "DROPPED LATELY" : "IN USE"}}};
  Rows idle;
  std::size_t pairs = 0;
  for (const Entry& entry : entries) {
    (entry.in_use != PortSets::kNone ? section.rows : idle).push_back(entry_cells(report.ports, entry));
    pairs += entry.pairs;
  }
  const char* verb = is_opened ? "open" : "close";
  section.title = entries.empty() ? fmt::format("Nothing would {}.", verb)
                                  : fmt::format("Access would {} for {}, {} of them {}.", verb,
                                                inspect::counted(pairs, "pair"), section.rows.size() - 1,
                                                is_opened ? "dropped lately" : "in use");
  if (idle.size() > kMostUnfolded) idle = folded(idle);
  if (idle.size() > kMostLines)
    section.footer = fmt::format("There are {} more lines; see -o json.", idle.size() - kMostLines);
  append(section.rows, std::span(idle).first(std::min(idle.size(), kMostLines)));
  return section;
}

std::string what_changes(const Change& change) {
  std::map<std::string, std::vector<std::string>> by_verb;
  for (const auto& [object, verb] : change.objects) by_verb[verb].push_back(inspect::spoken(object));
  std::string text = by_verb.empty()
                         ? "The files change no policy and no labels."
                         : fmt::format("If you {}:", join(by_verb, ", and ", [](const auto& each) {
                                         return each.first + " " + inspect::some_of(each.second);
                                       }));
  if (change.ignored.empty()) return text;
  const auto kinds = transformed(
      change.ignored, [](const auto& each) { return fmt::format("{} {}", each.second, each.first); });
  return fmt::format("Left out, as they decide no access: {}. {}", inspect::some_of(kinds, 8), text);
}

std::string markdown_text(std::string_view text) {
  return escaped(inspect::printable(text), "\\`*_[]<>|&#~@", "\\{:c}");
}

}  // namespace

std::string report_text(const Report& report) {
  std::string out = inspect::printable(what_changes(report.change)) + "\n";
  for (const bool is_opened : {false, true}) {
    const Section section = section_of(report, is_opened);
    out += "\n" + section.title + "\n" + (section.rows.size() > 1 ? inspect::table(section.rows) : "");
    if (!section.footer.empty()) out += section.footer + "\n";
  }
  if (!report.warnings.empty()) out += "\n";
  for (const Warning& warning : report.warnings)
    out += fmt::format("{} {}\n", inspect::styled(inspect::kRed, "!"), inspect::printable(warning.message));
  return out;
}

std::string report_markdown(const Report& report) {
  std::string out = "### Network preview\n\n" + markdown_text(what_changes(report.change)) + "\n";
  if (!report.warnings.empty()) out += "\n";
  for (const Warning& warning : report.warnings)
    out += fmt::format("- **Warning:** {}\n", markdown_text(warning.message));
  for (const bool is_opened : {false, true}) {
    const Section section = section_of(report, is_opened);
    out += fmt::format("\n**{}**\n", section.title);
    if (section.rows.size() == 1) continue;
    out += fmt::format("\n| Source | Destination | Ports | {} |\n|---|---|---|---|\n",
                       is_opened ? "Dropped lately" : "In use");
    for (const auto& row : std::span(section.rows).subspan(1))
      out += fmt::format("| {} |\n", join(row, " | ", markdown_text));
    if (!section.footer.empty()) out += "\n" + section.footer + "\n";
  }
  return out;
}

// An entry to a line, since there may be thousands.
std::string report_json(const Report& report) {
  const auto list = [](const auto& items, const auto& to_json) {
    const std::string lines =
        join(items, ",\n    ", [&](const auto& each) { return json::serialize(to_json(each)); });
    return lines.empty() ? "[]" : "[\n    " + lines + "\n  ]";
  };
  const auto entry = [&](const Entry& each) { return entry_json(report.ports, each); };
  const auto warning = [](const Warning& each) {
    return json::object{
        {"kind", each.kind}, {"message", each.message}, {"subjects", text_list(each.subjects)}};
  };
  const auto object = [](const auto& each) {
    return json::object{{"object", each.first}, {"action", each.second}};
  };
  return fmt::format("{{\n  \"closed\": {},\n  \"opened\": {},\n  \"warnings\": {},\n  \"objects\": {}\n}}\n",
                     list(report.differences.closed, entry), list(report.differences.opened, entry),
                     list(report.warnings, warning), list(report.change.objects, object));
}

}  // namespace ovenbird::preview
