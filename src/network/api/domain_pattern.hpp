#pragma once

#include <string>
#include <vector>

#include "base/symbol.hpp"

namespace ovenbird::network {

// A DNS name in a rule, in lower case and without a final dot. A leading "*." stands for one label, and "**."
// for one or more.
struct DomainPattern {
  enum class Wildcard { one_label, any_labels };

  Symbol text;

  // From what a user wrote, where "*." has that meaning. Bad text is an Error.
  static DomainPattern from(std::string_view written, Wildcard wildcard);
  // All that a name in a DNS message matches.
  static std::vector<DomainPattern> matching(std::string_view name);

  bool is_wildcard() const { return text.view().starts_with('*'); }
  std::string str() const { return text.str(); }
  auto operator<=>(const DomainPattern&) const = default;
};

}  // namespace ovenbird::network
