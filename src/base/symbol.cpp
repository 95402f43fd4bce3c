#include "base/symbol.hpp"

#include <boost/unordered/unordered_flat_set.hpp>
#include <new>

namespace ovenbird {

namespace {

// Both the hash and the comparison, of entries and of text.
template <class Entry>
struct ByText {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
  std::size_t operator()(const Entry* entry) const { return (*this)(entry->text()); }
  bool operator()(std::string_view text, const Entry* entry) const { return text == entry->text(); }
  bool operator()(const Entry* one, const Entry* other) const { return one == other; }
};

}  // namespace

auto& Symbol::table() {
  // Never destroyed, so that a Symbol with static storage can outlive main().
  static auto* const entries = new boost::unordered_flat_set<Entry*, ByText<Entry>, ByText<Entry>>;
  return *entries;
}

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  if (const auto found = table().find(text); found != table().end()) {
    entry_ = *found;
    ++entry_->holders;
    return;
  }
  entry_ = new (operator new(sizeof(Entry) + text.size())) Entry{1, static_cast<std::uint32_t>(text.size())};
  text.copy(reinterpret_cast<char*>(entry_ + 1), text.size());
  table().insert(entry_);
}

Symbol::~Symbol() {
  if (entry_ == nullptr || --entry_->holders > 0) return;
  table().erase(entry_);
  operator delete(entry_);
}

std::size_t Symbol::table_size() { return table().size(); }

}  // namespace ovenbird
