#include "base/timestamp.hpp"

#include <fmt/chrono.h>

#include <cctype>
#include <ctime>

namespace ovenbird {

std::string format_timestamp(Timestamp time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const std::tm parts = fmt::gmtime(std::chrono::system_clock::to_time_t(seconds));
  return fmt::format("{:%FT%T}.{:06}Z", parts, (time - seconds) / std::chrono::microseconds(1));
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  const std::string terminated(text);
  std::tm parts{};
  const char* rest = strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  while (*rest == '.' || std::isdigit(static_cast<unsigned char>(*rest)) != 0) ++rest;
  std::tm zone{};
  rest = strptime(rest, "%z", &zone);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  // The clock counts nanoseconds in 64 bits, and "never" is often written as the year 9999.
  if (parts.tm_year + 1900 > 2200) return Timestamp::max();
  if (parts.tm_year + 1900 < 1970) return Timestamp();
  return std::chrono::system_clock::from_time_t(timegm(&parts) - zone.tm_gmtoff);
}

}  // namespace ovenbird
