#include "network/api/domain_pattern.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::network {
namespace {

bool is_domain_name(std::string_view name) {
  constexpr std::size_t kLongestName = 253;
  constexpr std::size_t kLongestLabel = 63;
  const std::vector<std::string_view> labels = split(name, '.');
  return !name.empty() && name.size() <= kLongestName && is_made_of(name, "-_.") &&
         join(labels, ".") == name &&
         std::ranges::all_of(labels, [](std::string_view label) { return label.size() <= kLongestLabel; });
}

}  // namespace

DomainPattern DomainPattern::from(std::string_view written, Wildcard wildcard) {
  std::string_view name = written;
  const bool has_star = name.starts_with("*.");
  if (has_star) name.remove_prefix(2);
  if (name.ends_with('.')) name.remove_suffix(1);
  if (!is_domain_name(name)) fail("{} is not a DNS name", quote(written));
  return {(!has_star ? "" : wildcard == Wildcard::one_label ? "*." : "**.") + lower_case(name)};
}

std::vector<DomainPattern> DomainPattern::matching(std::string_view name) {
  // A label may have a dot in it, which is then escaped and must not pass for a boundary.
  if (!is_domain_name(name)) return {};
  const std::string lower = lower_case(name);
  std::vector<DomainPattern> patterns = {{lower}};
  for (std::size_t dot = lower.find('.'); dot != std::string::npos; dot = lower.find('.', dot + 1)) {
    if (patterns.size() == 1) patterns.push_back({"*" + lower.substr(dot)});
    patterns.push_back({"**" + lower.substr(dot)});
  }
  return patterns;
}

}  // namespace ovenbird::network
