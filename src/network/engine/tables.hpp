#pragma once

#include <ranges>

#include "network/engine/engine.hpp"

// The sources that stages read. A call that takes Inputs records the dependency. peek() does not, so a stage
// must not use it for anything that its output depends on.
namespace ovenbird::network {

template <class T>
class Value : public Source {
 public:
  explicit Value(Engine& engine, T value = {}) : Source(engine), value_(std::move(value)) {}

  const T& get(Inputs& in) const {
    in.read_all(*this);
    return value_;
  }
  const T& peek() const { return value_; }

  // False when it had that value already.
  bool set(T value) {
    if (value == value_) return false;
    value_ = std::move(value);
    changed();
    return true;
  }

 private:
  T value_;
};

// A table's key may be finer than an object's if it begins with one, and has such a function.
// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): callers use it within one expression.
inline const kube::Key& object_key(const kube::Key& key) { return key; }

template <class V, class K = kube::Key>
class Table : public Source {
 public:
  using Map = std::map<K, V>;
  // Called after a change, with null for a side that does not exist.
  using Observer = std::function<void(const K&, const V* before, const V* after)>;
  using Source::Source;

  const V* find(Inputs& in, const K& key) const {
    in.read(*this, object_key(key));
    return peek(key);
  }
  auto of_object(Inputs& in, const kube::Key& key) const {
    in.read(*this, key);
    return between(key, {key.name_space, key.name + '\0'});
  }
  auto in_namespace(Inputs& in, const Symbol& name_space) const {
    in.read_namespace(*this, name_space);
    return peek_namespace(name_space);
  }
  const Map& all(Inputs& in) const {
    in.read_all(*this);
    return peek();
  }

  virtual const Map& peek() const = 0;
  const V* peek(const K& key) const { return lookup(peek(), key); }
  auto peek_namespace(const Symbol& name_space) const { return between({name_space}, {name_space, "\xff"}); }

  void observe(Observer observer) { observers_.push_back(std::move(observer)); }

 protected:
  void report(const K& key, const V* before, const V* after) {
    for (const Observer& observer : observers_) observer(key, before, after);
    changed(object_key(key));
  }

 private:
  auto between(const kube::Key& first, const kube::Key& end) const {
    return std::ranges::subrange(peek().lower_bound(K{first}), peek().lower_bound(K{end}));
  }
  void visit_keys(const Symbol& name_space, FunctionRef<void(const kube::Key&)> visit) const override {
    for (const auto& [key, value] :
         name_space.empty() ? std::ranges::subrange(peek()) : peek_namespace(name_space))
      visit(object_key(key));
  }

  std::vector<Observer> observers_;
};

// A table that the agent or a stage fills. Setting the value that a key has already reruns nothing.
template <class V, class K = kube::Key>
class Stored : public Table<V, K> {
 public:
  using Table<V, K>::Table, Table<V, K>::peek;
  const std::map<K, V>& peek() const override { return values_; }

  void set(const K& key, std::optional<V> value) {
    const V* before = peek(key);
    if (before == nullptr ? !value : value == *before) return;
    const auto old = values_.extract(key);
    const V* after = value ? &values_.emplace(key, std::move(*value)).first->second : nullptr;
    this->report(key, old ? &old.mapped() : nullptr, after);
  }

 private:
  std::map<K, V> values_;
};

// What the values of another table have in common, such as their network. It has a key for as long as one of
// them gives it.
template <class V>
class Grouped : public Stored<V> {
 public:
  using Group = std::optional<std::pair<kube::Key, V>>;

  template <class Item, class GroupOf>
  Grouped(Engine& engine, Table<Item>& table, GroupOf group_of) : Stored<V>(engine) {
    table.observe([this, group_of](const kube::Key&, const Item* before, const Item* after) {
      if (Group group = after != nullptr ? group_of(*after) : std::nullopt) {
        ++counts_[group->first];
        this->set(group->first, std::move(group->second));
      }
      if (const Group group = before != nullptr ? group_of(*before) : std::nullopt) {
        add_count(counts_, group->first, -1);
        if (!counts_.contains(group->first)) this->set(group->first, std::nullopt);
      }
    });
  }

 private:
  std::map<kube::Key, int> counts_;
};

template <class Container>
std::optional<Container> unless_empty(Container items) {
  return items.empty() ? std::nullopt : std::optional(std::move(items));
}

// The objects of one kind. Constructing it adds the watch.
template <class View>
class Watched : public Table<View> {
 public:
  using Table<View>::peek;
  Watched(Engine& engine, WatchSpec spec) : Table<View>(engine), lists_(engine) {
    spec.sink = &store_;
    spec.synced = [this](Inputs& in) { return synced(in); };
    engine.watches.push_back(std::move(spec));
  }

  // Its reader also runs after each later list, and so can redo a write that the watch never saw undone.
  bool synced(Inputs& in) const { return lists_.get(in) > 0; }
  const std::map<kube::Key, View>& peek() const override { return store_.all(); }

  // Recognises an update that only confirms the agent's own write, and so need not rerun any reader.
  std::function<bool(const View& before, const View& after)> absorbs;

 private:
  Value<std::size_t> lists_;
  kube::Store<View> store_{[this](const View* before, const View* after) {
                             if (before != nullptr && after != nullptr && absorbs && absorbs(*before, *after))
                               return;
                             this->report(kube::key_of(before, after), before, after);
                           },
                           [this] { lists_.set(lists_.peek() + 1); }};
};

// Finds a table's values by other keys, such as EndpointSlices by their Service.
template <class V>
class Index : Source {
 public:
  Index(Engine& engine, Table<V>& table, std::function<std::vector<kube::Key>(const V&)> keys_of)
      : Source(engine), table_(table) {
    table.observe(
        [this, keys_of = std::move(keys_of)](const kube::Key& key, const V* before, const V* after) {
          for (const V* side : {before, after}) {
            for (const kube::Key& indexed : side != nullptr ? keys_of(*side) : std::vector<kube::Key>()) {
              if (side == before) pairs_.erase({indexed, key});
              if (side == after) pairs_.emplace(indexed, key);
              changed(indexed);
            }
          }
        });
  }

  std::vector<const V*> find(Inputs& in, const kube::Key& indexed) const {
    in.read(*this, indexed);
    std::vector<const V*> found;
    for (auto at = pairs_.lower_bound({indexed, {}}); at != pairs_.end() && at->first == indexed; ++at)
      found.push_back(table_.peek(at->second));
    return found;
  }

 private:
  const Table<V>& table_;
  std::set<std::pair<kube::Key, kube::Key>> pairs_;
};

}  // namespace ovenbird::network
