#pragma once

#include <compare>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace ovenbird {

// A string that is stored once however many objects repeat it, and freed with the last of them.
// The table has no lock: Symbols belong to the event loop's thread.
class Symbol {
 public:
  Symbol() = default;
  Symbol(std::string_view text);
  Symbol(const char* text) : Symbol(std::string_view(text)) {}
  Symbol(const std::string& text) : Symbol(std::string_view(text)) {}
  Symbol(const Symbol& other) : entry_(other.entry_) {
    if (entry_ != nullptr) ++entry_->second;
  }
  Symbol(Symbol&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)) {}
  Symbol& operator=(Symbol other) noexcept {
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~Symbol();

  const std::string& str() const;
  bool empty() const { return entry_ == nullptr; }

  bool operator==(const Symbol& other) const { return entry_ == other.entry_; }
  std::strong_ordering operator<=>(const Symbol& other) const {
    return entry_ == other.entry_ ? std::strong_ordering::equal : str() <=> other.str();
  }

  friend std::size_t hash_value(const Symbol& symbol) { return std::hash<const void*>()(symbol.entry_); }

  // How many distinct strings are held.
  static std::size_t table_size();

 private:
  std::pair<const std::string, std::size_t>* entry_ = nullptr;
};

}  // namespace ovenbird
