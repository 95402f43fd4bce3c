#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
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
    if (entry_ != nullptr) ++entry_->holders;
  }
  Symbol(Symbol&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)) {}
  Symbol& operator=(Symbol other) noexcept {
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~Symbol();

  // Valid for as long as some Symbol has this text.
  std::string_view view() const { return entry_ != nullptr ? entry_->text() : ""; }
  std::string str() const { return std::string(view()); }
  bool empty() const { return entry_ == nullptr; }

  bool operator==(const Symbol& other) const { return entry_ == other.entry_; }
  std::strong_ordering operator<=>(const Symbol& other) const {
    return entry_ == other.entry_ ? std::strong_ordering::equal : view() <=> other.view();
  }

  friend std::size_t hash_value(const Symbol& symbol) { return std::hash<const void*>()(symbol.entry_); }

  // How many distinct strings are held.
  static std::size_t table_size();

 private:
  // The text follows it in the same allocation. A large cluster has hundreds of thousands of these.
  struct Entry {
    std::uint32_t holders;
    std::uint32_t size;

    std::string_view text() const { return {reinterpret_cast<const char*>(this + 1), size}; }
  };
  static auto& table();

  Entry* entry_ = nullptr;
};

}  // namespace ovenbird
