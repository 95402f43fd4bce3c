#pragma once

#include <string>

#include "base/symbol.hpp"

namespace ovenbird::network {

inline constexpr std::string_view kAclLogging = "k8s.ovn.org/acl-logging";

enum class Action { allow, drop, pass };

// The severity that each verdict is logged with. One without is not logged.
struct AclLogging {
  Symbol allow, deny, pass;

  // What cannot be read is not logged, and is noted in `problem`.
  static AclLogging parse(std::string_view annotation, std::string& problem);
  const Symbol& of(Action action) const {
    return action == Action::allow ? allow : action == Action::drop ? deny : pass;
  }
  bool operator==(const AclLogging&) const = default;
};

}  // namespace ovenbird::network
