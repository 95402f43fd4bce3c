#include "operators/ovn/member/log_text.hpp"

#include "base/text.hpp"

namespace ovenbird::operators::ovn::member {
namespace {

constexpr std::int64_t kLargestIndex = INT64_MAX / 2;

std::string_view digits_at(std::string_view text, std::size_t at) {
  text.remove_prefix(at);
  return text.substr(0, text.find_first_not_of("0123456789"));
}

// It need not begin its line: what comes before it may have been cut short.
bool ends_in_record_mark(std::string_view line) {
  const auto at = line.rfind(kRecordMark);
  if (at == std::string_view::npos) return false;
  const std::vector<std::string_view> words = split(line.substr(at + kRecordMark.size()), ' ');
  return words.size() == 2 && digits_at(words[0], 0) == words[0] && words[1].size() == 40 &&
         words[1].find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace

std::optional<std::int64_t> offset_in(std::string_view complaint) {
  constexpr std::string_view kOffset = "offset ";
  const auto at = complaint.find(kOffset);
  if (at == std::string_view::npos) return std::nullopt;
  return parse_integer(digits_at(complaint, at + kOffset.size()), 0, kLargestIndex);
}

bool has_record(std::istream& rest) {
  for (std::string line; std::getline(rest, line);) {
    if (ends_in_record_mark(line)) return true;
  }
  return false;
}

bool has_data(std::istream& log) {
  for (std::string line; std::getline(log, line);) {
    if (line.contains("\"data\":") || line.contains("\"prev_data\":")) return true;
  }
  return false;
}

// The header holds the whole database, which may have any column, so it is not parsed.
std::string with_raised_index(std::string record, bool is_header, std::int64_t base) {
  const std::string_view key = is_header ? "\"prev_index\":" : "index\":";
  const auto at = record.rfind(key);
  if (at == std::string::npos) return record;
  const std::string_view digits = digits_at(record, at + key.size());
  if (const auto index = parse_integer(digits, 0, kLargestIndex))
    record.replace(at + key.size(), digits.size(), std::to_string(base + *index));
  return record;
}

}  // namespace ovenbird::operators::ovn::member
