#include "operators/neutron/ini.hpp"

#include <algorithm>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::operators::neutron {
namespace {

// The value is not shown: it may be a secret that was put in the wrong place.
void check_value(const std::string& section, const std::string& key, std::string_view value) {
  if (std::ranges::any_of(value, [](unsigned char letter) { return letter < ' ' && letter != '\t'; }))
    fail("the value for [{}] {} has a line break or another control character", section, key);
}

// As oslo.config matches them, so that another spelling gets past no check.
std::string canonical_name(const std::string& name, bool is_section) {
  if (!is_made_of(name, is_section ? "_.-:" : "_.-"))
    fail("extraConfig cannot have the name {}", quote(name));
  std::string out = lower_case(name);
  if (out.empty()) fail("extraConfig cannot have an empty name");
  if (is_section) return out == "default" ? "DEFAULT" : out;
  std::ranges::replace(out, '-', '_');
  return out;
}

}  // namespace

std::string without_substitution(std::string_view text) { return escaped(text, "$", "\\$"); }

void Ini::set(const std::string& section, const Options& options) {
  auto& stored = sections_[section];
  for (const auto& [key, value] : options) {
    if (value.empty()) continue;
    check_value(section, key, value);
    // The reader strips white space, and then one pair of quotes.
    const bool would_be_stripped = trim(value) != value || value.front() == '"' || value.front() == '\'';
    stored[key] = would_be_stripped ? '"' + without_substitution(value) + '"' : without_substitution(value);
  }
}

void Ini::set_default(const std::string& section, const Options& options) {
  set(section, options);
  for (const auto& [key, value] : options) defaults_.emplace(section, key);
}

void Ini::reserve(const std::string& section, const std::vector<std::string>& keys) {
  for (const std::string& key : keys) reserved_.emplace(section, key);
}

std::vector<std::string> Ini::override_with(const ExtraConfig& extra_config) {
  std::vector<std::string> replaced;
  const auto ours = sections_;
  for (const auto& [given_section, options] : extra_config) {
    const std::string section = canonical_name(given_section, true);
    for (const auto& [given_key, value] : options) {
      const std::string key = canonical_name(given_key, false);
      if (reserved_.contains({section, key})) fail("extraConfig cannot set [{}] {}", section, key);
      check_value(section, key, value);
      const bool is_ours = ours.contains(section) && ours.at(section).contains(key);
      if (is_ours && !defaults_.contains({section, key}))
        replaced.push_back(fmt::format("[{}] {}", section, key));
      sections_[section][is_ours ? key : given_key] = value;
    }
  }
  sort_unique(replaced);
  return replaced;
}

Ini Ini::take(const std::vector<std::string>& sections) {
  Ini taken;
  for (const std::string& section : sections) taken.sections_.insert(sections_.extract(section));
  return taken;
}

std::string Ini::str() const {
  return join(sections_, "\n", [](const auto& section) {
    std::string out = fmt::format("[{}]\n", section.first);
    for (const auto& [key, value] : section.second) out += fmt::format("{} = {}\n", key, value);
    return out;
  });
}

}  // namespace ovenbird::operators::neutron
