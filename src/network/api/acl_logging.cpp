#include "network/api/acl_logging.hpp"

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace ovenbird::network {

AclLogging AclLogging::parse(std::string_view annotation, std::string& problem) {
  constexpr std::array<std::string_view, 5> kSeverities = {"alert", "warning", "notice", "info", "debug"};
  if (trim(annotation).empty()) return {};
  try {
    const json::object levels = parse_object(annotation);
    const auto severity = [&](std::string_view verdict) {
      const std::string level = find_text(levels, {verdict});
      if (level.empty() || contains(kSeverities, level)) return Symbol(level);
      problem = fmt::format("the annotation {} has {} for {}, so that is not logged; the levels are {}",
                            kAclLogging, quote(level), verdict, join(kSeverities, ", "));
      return Symbol();
    };
    return {severity("allow"), severity("deny"), severity("pass")};
  } catch (const Error& error) {
    problem =
        fmt::format("the annotation {} is malformed, so nothing is logged: {}", kAclLogging, error.what());
    return {};
  }
}

}  // namespace ovenbird::network
