#include "kube/selector.hpp"

#include <fmt/core.h>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::kube {
namespace {

using Requirement = Selector::Requirement;
using Test = Requirement::Operator;

Requirement read_expression(JsonValue object) {
  Requirement requirement;
  std::string_view test;
  object.fields([&](std::string_view field, JsonValue value) {
    if (field == "key") requirement.key = value.text();
    if (field == "operator") test = value.text();
    if (field == "values")
      value.elements([&](JsonValue item) { requirement.values.emplace_back(item.text()); });
  });
  if (test != "In" && test != "NotIn" && test != "Exists" && test != "DoesNotExist")
    fail("{} is not a selector's operator", quote(test));
  if (test == "NotIn") requirement.test = Test::not_in;
  if (test == "Exists") requirement.test = Test::exists;
  if (test == "DoesNotExist") requirement.test = Test::does_not_exist;
  if (test != "In" && test != "NotIn") requirement.values.clear();
  sort_unique(requirement.values);
  return requirement;
}

bool holds(const Requirement& requirement, const Labels& labels) {
  const Symbol* value = find_label(labels, requirement.key);
  if (requirement.test == Test::exists || requirement.test == Test::does_not_exist)
    return (value != nullptr) == (requirement.test == Test::exists);
  return (value != nullptr && contains(requirement.values, *value)) == (requirement.test == Test::in);
}

std::string text_of(const Requirement& requirement) {
  std::string key = requirement.key.str();
  if (requirement.test == Test::exists) return key;
  if (requirement.test == Test::does_not_exist) return "!" + key;
  const std::string values = join(requirement.values, ",");
  if (requirement.values.size() == 1) return key + (requirement.test == Test::in ? "=" : "!=") + values;
  return fmt::format("{} {} ({})", key, requirement.test == Test::in ? "in" : "notin", values);
}

// `inside` are the characters that may stand between its first and its last, besides letters and digits.
bool is_name(std::string_view text, std::string_view inside, std::size_t longest = 63) {
  const auto is_alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  return !text.empty() && text.size() <= longest && is_alphanumeric(text.front()) &&
         is_alphanumeric(text.back()) &&
         std::ranges::all_of(text, [&](char c) { return is_alphanumeric(c) || inside.contains(c); });
}

bool is_key(std::string_view key) {
  const std::size_t slash = key.find('/');
  if (!is_name(key.substr(slash + 1), "-_.")) return false;
  if (slash == std::string_view::npos) return true;
  const std::string_view domain = key.substr(0, slash);
  return is_name(domain, "-.", 253) &&
         std::ranges::none_of(domain, [](char c) { return c >= 'A' && c <= 'Z'; }) &&
         !domain.contains("..") && !domain.contains(".-") && !domain.contains("-.");
}

// The server's parser takes two words for operators wherever they stand.
bool can_be_requested(const Requirement& requirement) {
  const auto is_operator = [](const Symbol& word) { return word.str() == "in" || word.str() == "notin"; };
  const auto is_value = [&](const Symbol& value) {
    return is_name(value.str(), "-_.") && !is_operator(value);
  };
  const bool needs_values = requirement.test == Test::in || requirement.test == Test::not_in;
  return is_key(requirement.key.str()) && !is_operator(requirement.key) &&
         std::ranges::all_of(requirement.values, is_value) && needs_values != requirement.values.empty();
}

}  // namespace

Labels read_labels(JsonValue object) {
  Labels labels;
  object.fields([&](std::string_view key, JsonValue value) { labels.emplace_back(key, value.text()); });
  std::ranges::sort(labels);
  labels.shrink_to_fit();
  return labels;
}

const Symbol* find_label(const Labels& labels, const Symbol& key) {
  // Comparing two Symbols for equality costs far less than ordering them.
  constexpr std::size_t kFewLabels = 64;
  const auto found = labels.size() <= kFewLabels
                         ? std::ranges::find(labels, key, &Labels::value_type::first)
                         : std::ranges::lower_bound(labels, key, {}, &Labels::value_type::first);
  return found != labels.end() && found->first == key ? &found->second : nullptr;
}

Selector Selector::read(JsonValue object) {
  Selector selector;
  object.fields([&](std::string_view field, JsonValue content) {
    if (field == "matchLabels") {
      for (const auto& [key, value] : read_labels(content))
        selector.requirements.push_back({key, Test::in, {value}});
    }
    if (field == "matchExpressions")
      content.elements([&](JsonValue item) { selector.requirements.push_back(read_expression(item)); });
  });
  // Not every CRD validates its selectors, and ovsdb-server hangs up on this character.
  const auto has_null = [](const Symbol& text) { return text.view().contains('\0'); };
  for (const Requirement& each : selector.requirements) {
    if (has_null(each.key) || std::ranges::any_of(each.values, has_null))
      fail("a label has a null character");
  }
  sort_unique(selector.requirements);
  return selector;
}

bool Selector::matches(const Labels& labels) const {
  return std::ranges::all_of(requirements, [&](const Requirement& each) { return holds(each, labels); });
}

Selector Selector::for_request() const {
  // Proxies refuse long URLs.
  constexpr std::size_t kLongestText = 1024;
  Selector kept;
  std::size_t length = 0;
  for (const Requirement& each : requirements) {
    if (!can_be_requested(each)) continue;
    length += text_of(each).size();
    if (length <= kLongestText) kept.requirements.push_back(each);
  }
  return kept;
}

std::string Selector::str() const { return join(requirements, ",", text_of); }

}  // namespace ovenbird::kube
