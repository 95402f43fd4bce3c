#include "preview/preview.hpp"

#include "inspect/flows/flow_query.hpp"
#include "inspect/terminal.hpp"
#include "preview/report.hpp"
#include "preview/warnings.hpp"

namespace ovenbird::preview {
namespace {

struct Usage {
  inspect::FlowAnswer answer{.lacks_connections = true};
  inspect::Document settings;
};

Usage ask_agents(inspect::Session& session, std::chrono::seconds since) {
  Usage usage;
  try {
    inspect::FlowQuery query(session, {}, {{"sinceSeconds", since.count()}});
    usage.answer = query.first();
    usage.settings = query.settings();
  } catch (const Error& error) {
    usage.answer.notes = {fmt::format("The agents cannot be asked: {}.", error.what())};
  }
  return usage;
}

// Whether a connection that is open now could break unmarked.
bool warn_of_unknown_use(const inspect::FlowAnswer& answer, const Differences& differences,
                         std::vector<Warning>& warnings) {
  if (differences.closed.empty()) return false;
  if (answer.lacks_connections)
    warnings.push_back({"use-unknown", "More may be in use than is marked. " + join(answer.notes, " ")});
  const std::vector names(differences.names_of_unknown_use.begin(), differences.names_of_unknown_use.end());
  if (!names.empty()) {
    warnings.push_back({"use-unknown",
                        fmt::format("Workloads that would lose {} have connections to the outside on those "
                                    "ports. Which names these are to is not known.",
                                    inspect::some_of(names)),
                        names});
  }
  if (answer.allowed_since > 0) {
    warnings.push_back({"short-history", fmt::format("Connections that ended before {} may be missing.",
                                                     inspect::local_time(answer.allowed_since))});
  }
  return answer.lacks_connections || !names.empty();
}

}  // namespace

int run(const inspect::CommonOptions& common, const Options& options) {
  if (options.files.empty()) fail("name the manifests with -f FILE, -f FOLDER, or -f - for standard input");
  Manifests manifests = read_manifests(options.files);
  inspect::Session session(common);
  const Change change = plan_change(session, read_cluster(session), std::move(manifests), options.deletes);
  const Usage usage = ask_agents(session, options.since);
  const Settings settings = Settings::read(usage.settings, change.before);

  const Ends ends(change, settings);
  const Both<Lowering> lowerings{lower_state(change.before, false, ends, settings),
                                 lower_state(change.after, true, ends, settings)};
  Access access(change, settings, ends, lowerings);
  const Differences differences = find_differences(ends, access, usage.answer.flows);

  Report report{change, differences, access.ports};
  warn_of_lost_essentials(read_essentials(session, settings), ends, access, report.warnings);
  warn_of_lowering(ends, lowerings, report.warnings);
  warn_of_dead_rules(change, settings, ends, report.warnings);
  append(report.warnings, change.warnings);
  if (differences.is_summary) {
    report.warnings.push_back(
        {"summary",
         fmt::format("More than {} pairs change, so those that are not in use are summed up by namespace.",
                     kMostEntries)});
  }
  const bool is_unsure = warn_of_unknown_use(usage.answer, differences, report.warnings);
  inspect::print(common.output == "json"       ? report_json(report)
                 : common.output == "markdown" ? report_markdown(report)
                                               : report_text(report));

  const bool breaks =
      is_unsure || (!differences.closed.empty() && differences.closed.front().in_use != PortSets::kNone);
  return options.fails_on_break && breaks ? 1 : 0;
}

}  // namespace ovenbird::preview
