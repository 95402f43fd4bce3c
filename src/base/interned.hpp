#pragma once

#include <boost/container_hash/hash.hpp>
#include <unordered_map>
#include <utility>

namespace ovenbird {

// What a Symbol is for text, for any value with boost::hash: it is stored once however many objects repeat
// it. The table has no lock, so these belong to the event loop's thread too.
template <class T>
class Interned {
 public:
  Interned() = default;
  Interned(T value) {
    if (value == T()) return;
    entry_ = &*table().try_emplace(std::move(value), 0).first;
    ++entry_->second;
  }
  Interned(const Interned& other) : entry_(other.entry_) {
    if (entry_ != nullptr) ++entry_->second;
  }
  Interned(Interned&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)) {}
  Interned& operator=(Interned other) noexcept {
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~Interned() {
    if (entry_ != nullptr && --entry_->second == 0) table().erase(table().find(entry_->first));
  }

  const T& operator*() const {
    static const T empty{};
    return entry_ != nullptr ? entry_->first : empty;
  }
  const T* operator->() const { return &**this; }

  // Leaves this one empty. The value is copied only if another holds it too.
  T take() {
    if (entry_ == nullptr || entry_->second > 1) return *std::exchange(*this, {});
    return std::move(table().extract(std::exchange(entry_, nullptr)->first).key());
  }

  bool operator==(const Interned&) const = default;

 private:
  static auto& table() {
    // Never destroyed, so that a value with static storage can outlive main().
    static auto* const entries = new std::unordered_map<T, std::size_t, boost::hash<T>>;
    return *entries;
  }

  std::pair<const T, std::size_t>* entry_ = nullptr;
};

}  // namespace ovenbird
