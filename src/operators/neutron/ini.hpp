#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace ovenbird::operators::neutron {

// Text that oslo.config reads back as it is, from a file or from the environment. It would take $name for
// another option's value.
std::string without_substitution(std::string_view text);

// Values by section and option.
using ExtraConfig = std::map<std::string, std::map<std::string, std::string>>;

// oslo.config's options, by section. A value that could end its line is an Error.
class Ini {
 public:
  using Options = std::vector<std::pair<std::string, std::string>>;

  // Each value is taken as text. An empty one is left out.
  void set(const std::string& section, const Options& options);
  // The same for options that are the user's to replace.
  void set_default(const std::string& section, const Options& options);
  // Options that extraConfig may not give, whether or not they are written.
  void reserve(const std::string& section, const std::vector<std::string>& keys);
  // Lays extraConfig over it, in oslo.config's own syntax, and returns the options that it replaced.
  std::vector<std::string> override_with(const ExtraConfig& extra_config);

  // Moves those sections into an Ini of their own.
  Ini take(const std::vector<std::string>& sections);
  std::string str() const;

 private:
  std::map<std::string, std::map<std::string, std::string>> sections_;
  std::set<std::pair<std::string, std::string>> reserved_;
  std::set<std::pair<std::string, std::string>> defaults_;
};

}  // namespace ovenbird::operators::neutron
