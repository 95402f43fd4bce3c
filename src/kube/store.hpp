#pragma once

#include <functional>
#include <map>
#include <optional>
#include <ranges>

#include "base/containers.hpp"
#include "kube/object.hpp"

namespace ovenbird::kube {

// Where a watch delivers objects. Both calls that take one fill in `head` as they read it.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void upsert(JsonValue object, Head& head) = 0;
  virtual void erase(const Key& key) = 0;
  // The object exists, but upsert() could not read it. It stays as it last was.
  virtual void keep(const Key& key) = 0;
  // Objects upserted between these two are the whole collection. A list that breaks off is begun again.
  virtual void begin_list() = 0;
  virtual void end_list() = 0;
};

// The views of one collection. A View has `key`, `operator==`, and `static View read(JsonValue, Head&)`.
template <class View>
class Store final : public Sink {
 public:
  // Called after the store has changed, with null for a side that does not exist. An event that leaves the
  // view as it was is not reported.
  using Observer = std::function<void(const View* before, const View* after)>;

  // `on_synced` is called after every complete list, even one that changed no view.
  explicit Store(Observer observer = {}, std::function<void()> on_synced = {})
      : observer_(std::move(observer)), on_synced_(std::move(on_synced)) {}

  // True once a whole list has arrived.
  bool synced() const { return synced_; }
  const std::map<Key, View>& all() const { return views_; }
  const View* find(const Key& key) const { return lookup(views_, key); }

  void put(View view) {
    if (listed_) {
      Key key = view.key;
      listed_->insert_or_assign(std::move(key), std::move(view));
      return;
    }
    const auto [at, is_new] = views_.try_emplace(view.key);
    std::swap(at->second, view);
    if (is_new || !(view == at->second)) report(is_new ? nullptr : &view, &at->second);
  }

  void upsert(JsonValue object, Head& head) override {
    View view = View::read(object, head);
    view.key = head.key;
    put(std::move(view));
  }

  void erase(const Key& key) override {
    if (listed_) {
      listed_->erase(key);
    } else if (const auto gone = views_.extract(key)) {
      report(&gone.mapped(), nullptr);
    }
  }

  void keep(const Key& key) override {
    if (const View* known = find(key); known != nullptr && listed_) listed_->try_emplace(key, *known);
  }

  void begin_list() override { listed_.emplace(); }

  void end_list() override {
    const std::map<Key, View> old = std::exchange(views_, std::move(*listed_));
    listed_.reset();
    for (const auto& [key, view] : old) {
      if (!views_.contains(key)) report(&view, nullptr);
    }
    for (const auto& [key, view] : views_) {
      if (const View* before = lookup(old, key); before == nullptr || !(*before == view))
        report(before, &view);
    }
    synced_ = true;
    if (on_synced_) on_synced_();
  }

 private:
  void report(const View* before, const View* after) const {
    if (observer_) observer_(before, after);
  }

  Observer observer_;
  std::function<void()> on_synced_;
  std::map<Key, View> views_;
  std::optional<std::map<Key, View>> listed_;
  bool synced_ = false;
};

// The key of the object that an observer is called for.
template <class View>
const Key& key_of(const View* before, const View* after) {
  return (after != nullptr ? after : before)->key;
}

// The entries of one namespace, in any map by Key.
template <class Map>
auto in_namespace(const Map& objects, const Symbol& name_space) {
  return std::ranges::subrange(objects.lower_bound({name_space, ""}),
                               objects.lower_bound({name_space, "\xff"}));
}

}  // namespace ovenbird::kube
