#include "base/symbol.hpp"

#include <unordered_map>

namespace ovenbird {
namespace {

struct Hash : std::hash<std::string_view> {
  using is_transparent = void;
};

auto& table() {
  // Never destroyed, so that a Symbol with static storage can outlive main().
  static auto* const entries = new std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>>;
  return *entries;
}

}  // namespace

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  auto found = table().find(text);
  if (found == table().end()) found = table().emplace(text, 0).first;
  entry_ = &*found;
  ++entry_->second;
}

Symbol::~Symbol() {
  if (entry_ != nullptr && --entry_->second == 0) table().erase(table().find(entry_->first));
}

const std::string& Symbol::str() const {
  static const std::string empty;
  return entry_ != nullptr ? entry_->first : empty;
}

std::size_t Symbol::table_size() { return table().size(); }

}  // namespace ovenbird
