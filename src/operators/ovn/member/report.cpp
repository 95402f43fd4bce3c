#include "operators/ovn/member/report.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "operators/kit/document.hpp"

namespace ovenbird::operators::ovn::member {
namespace {

constexpr std::array<std::string_view, 6> kDeedReasons{"RaftClusterFounded",       "RaftMemberJoined",
                                                       "RaftMemberRemoved",        "RaftClusterRefounded",
                                                       "RaftElectionTimerChanged", "RaftFoundingRefused"};
constexpr std::size_t kLongestJournal = 20;
constexpr std::size_t kLongestEntry = 1000;

}  // namespace

std::string_view reason_of(Deed deed) { return kDeedReasons.at(static_cast<std::size_t>(deed)); }

Report Report::read(std::string_view text) {
  Document root;
  try {
    root = Document(parse_value(text));
  } catch (const Error&) {
    return {};
  }
  Report report{.state = state_named(root["state"].text()).value_or(State::silent)};
  if (const std::int64_t timer = root["electionTimerMs"].number(); timer > 0 && timer <= INT32_MAX)
    report.election_timer_ms = timer;
  for (const Document& item : root["journal"].items()) {
    const auto* reason = std::ranges::find(kDeedReasons, item["reason"].text());
    Entry entry{item["number"].number(), static_cast<Deed>(reason - kDeedReasons.begin()),
                item["text"].text()};
    const bool is_sound = reason != kDeedReasons.end() && entry.number > 0 && entry.number <= INT32_MAX &&
                          entry.text.size() <= kLongestEntry;
    if (is_sound && report.journal.size() < kLongestJournal) report.journal.push_back(std::move(entry));
  }
  return report;
}

std::string Report::str() const {
  json::object out{{"state", name_of(state)}};
  set_optional(out, "electionTimerMs", election_timer_ms);
  for (const Entry& entry : journal) {
    array_at(out, "journal")
        .push_back({{"number", entry.number}, {"reason", reason_of(entry.deed)}, {"text", entry.text}});
  }
  return json::serialize(out);
}

void Report::add(Deed deed, std::string text) {
  journal.push_back({journal.empty() ? 1 : journal.back().number + 1, deed, std::move(text)});
  if (journal.size() > kLongestJournal) journal.erase(journal.begin());
}

}  // namespace ovenbird::operators::ovn::member
