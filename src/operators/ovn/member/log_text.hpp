#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <string_view>

// The text of a Raft log: records of JSON, each after a line with its length and its SHA-1.
namespace ovenbird::operators::ovn::member {

inline constexpr std::string_view kRecordMark = "OVSDB CLUSTER ";

// Where ovsdb-tool's complaint says that the log stops making sense.
std::optional<std::int64_t> offset_in(std::string_view complaint);

// Whether another record begins in the rest of the stream.
bool has_record(std::istream& rest);

// Whether the log has any content, and is more than a note of which cluster to join.
bool has_data(std::istream& log);

// A record of a log that has just been created, with `base` added to its index.
std::string with_raised_index(std::string record, bool is_header, std::int64_t base);

}  // namespace ovenbird::operators::ovn::member
