#include "operators/ovn/member/replies.hpp"

#include "base/containers.hpp"
#include "base/text.hpp"
#include "operators/kit/document.hpp"

namespace ovenbird::operators::ovn::member {
namespace {

std::vector<Document> rows_of(std::string_view reply) {
  const std::vector<Document> results = Document(parse_value(reply)).items();
  return results.empty() ? results : results[0]["rows"].items();
}

// The whole number that follows those words, or nothing.
std::optional<milliseconds> milliseconds_after(std::string_view line, std::string_view words) {
  const auto at = line.find(words);
  if (at == std::string_view::npos) return std::nullopt;
  line.remove_prefix(at + words.size());
  const auto number = parse_integer(line.substr(0, line.find(' ')), 0, INT32_MAX);
  return number ? std::optional(milliseconds(*number)) : std::nullopt;
}

}  // namespace

Member read_member(int ordinal, std::string_view reply, std::string_view schema) {
  Member member{.ordinal = ordinal};
  for (const Document& row : rows_of(reply)) {
    const std::string name = row["name"].text();
    if (name.starts_with(kLobbyPrefix)) {
      const State state =
          state_named(std::string_view(name).substr(kLobbyPrefix.size())).value_or(State::silent);
      if (is_in_lobby(state)) member.state = state;
    } else if (name == schema) {
      // An optional column is ["set", []] when it is empty, and a UUID is ["uuid", TEXT].
      const std::vector<std::string> cluster_id = row["cid"].texts();
      member.cluster_id = cluster_id.empty() ? "" : cluster_id.back();
      member.index = row["index"].number();
      if (row["connected"].flag()) {
        member.state = row["leader"].flag() ? State::leader : State::follower;
      } else {
        member.state = member.index == 0 ? State::joining : State::apart;
      }
    }
  }
  return member;
}

std::string read_invitation(std::string_view reply) {
  for (const Document& row : rows_of(reply)) {
    std::string id = row["cid"].text();
    if (id.size() == 36 && id.find_first_not_of("0123456789abcdef-") == std::string::npos) return id;
  }
  return {};
}

// A server's line is like: 1c2f (1c2f at ssl:ovn-nb-1.ovn-nb.ns.svc:6643) next_index=9 last msg 171 ms ago
ClusterStatus ClusterStatus::read(std::string_view text) {
  constexpr std::string_view kAt = " at ssl:";
  ClusterStatus status;
  for (const std::string_view line : split(text, '\n')) {
    if (line == "Status: joining cluster") status.is_joining = true;
    if (line.starts_with("Election timer: ")) status.election_timer = milliseconds_after(line, "timer: ");
    const auto at = line.find(kAt);
    if (at == std::string_view::npos || line.find(" (") != 4) continue;
    const std::string_view address = line.substr(at + kAt.size());
    status.servers[std::string(address.substr(0, address.find_first_of(".:")))] = {
        std::string(line.substr(0, 4)), milliseconds_after(line, "last msg ")};
  }
  return status;
}

bool is_older(std::string_view version, std::string_view other) {
  const auto numbers = [](std::string_view text) {
    return transformed(split(text, '.'),
                       [](std::string_view part) { return parse_integer(part, 0, INT32_MAX).value_or(0); });
  };
  return numbers(version) < numbers(other);
}

}  // namespace ovenbird::operators::ovn::member
