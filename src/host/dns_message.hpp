#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/ip.hpp"

namespace ovenbird::host {

inline constexpr std::uint16_t kDnsPort = 53;

struct DnsAnswer {
  std::uint16_t id = 0;
  bool is_truncated = false;
  // The server could not say whether the name exists.
  bool has_failed = false;
  // The name that was asked for, and then those that its CNAME records lead to.
  std::vector<std::string> names;
  // Of the last name.
  std::vector<IpAddress> addresses;
  // The least of those records'.
  std::chrono::seconds ttl{0};

  // Nothing for a message that is malformed, or no answer to one question.
  static std::optional<DnsAnswer> parse(std::string_view message);
};

// For a name's A or AAAA records.
std::string dns_query(std::uint16_t id, const std::string& name, Family family);

// Over TCP, each message follows its length. Takes the first one off the stream, if it is all there.
std::optional<std::string> take_dns_message(std::string& stream);

}  // namespace ovenbird::host
