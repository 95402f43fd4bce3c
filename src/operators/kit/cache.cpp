#include "operators/kit/cache.hpp"

#include <set>

#include "base/text.hpp"
#include "kube/watch.hpp"
#include "operators/kit/cached_object.hpp"

namespace ovenbird::operators {
namespace {

constexpr auto kEchoTimeout = 5s;

std::int64_t version_number(const std::string& resource_version) {
  return parse_integer(resource_version, 0, INT64_MAX).value_or(0);
}

// Neither can be the key of an object.
const kube::Key kEverything;
kube::Key children_of(const Symbol& name_space, const std::string& instance) {
  return {name_space, "/" + instance};
}

// Over all clusters.
void count_watches(std::ptrdiff_t change) {
  static std::ptrdiff_t count = 0;
  count += change;
  Gauge("ovenbird_operator_watches", "Collections and single objects that are watched.", {}).set(count);
}

}  // namespace

class Cache::Collection final : public kube::Sink {
 public:
  Collection(Cache& cache, Selection wanted)
      : selection(std::move(wanted)),
        holds_children(selection.labels == cache.children_selector_),
        store([this](const CachedObject* before, const CachedObject* after) { on_change(before, after); },
              [this] { on_synced(); }),
        watch(cache.client_, *selection.kind, *this,
              {.name_space = selection.name_space,
               .label_selector = selection.labels,
               .field_selector = selection.name.empty() ? "" : "metadata.name=" + selection.name}),
        changed_(cache.changed_),
        kept_(kept_paths(*selection.kind, holds_children)) {}

  void upsert(JsonValue object, kube::Head& head) override {
    CachedObject cached = CachedObject::read(object, head, kept_);
    if (holds_children) {
      const Document document = cached.document();
      cached.manager = document.label(kManagerLabel);
      cached.instance = document.label(kInstanceLabel);
    }
    store.put(std::move(cached));
    changed_.notify();
  }
  void erase(const kube::Key& gone) override {
    store.erase(gone);
    changed_.notify();
  }
  void keep(const kube::Key& kept) override { store.keep(kept); }
  void begin_list() override { store.begin_list(); }
  void end_list() override { store.end_list(); }

  const Selection selection;
  const bool holds_children;
  kube::Store<CachedObject> store;
  kube::Watch watch;
  std::map<kube::Key, std::set<Reader*>> readers;
  std::function<void(const kube::Key&)> follower;

 private:
  void wake(const kube::Key& place) const {
    if (const auto* found = lookup(readers, place)) {
      for (const Reader* reader : *found) reader->wake_();
    }
  }

  void on_change(const CachedObject* before, const CachedObject* after) const {
    for (const CachedObject* object : {before, after}) {
      if (object == nullptr) continue;
      wake(object->key);
      wake(children_of(object->key.name_space, object->instance.str()));
    }
    wake(kEverything);
    if (follower) follower(kube::key_of(before, after));
  }

  void on_synced() {
    for (const auto& [place, waiting] : readers) wake(place);
    changed_.notify();
  }

  Signal& changed_;
  std::vector<std::string> kept_;
};

Cache::Cache(kube::Client& client, const std::vector<std::string>& managers, bool by_namespace)
    : client_(client),
      children_selector_(fmt::format("{} in ({})", kManagerLabel, join(managers, ","))),
      by_namespace_(by_namespace),
      changed_(client.loop()) {
  count_watches(0);
}

Cache::~Cache() { count_watches(-std::ssize(collections_)); }

Cache::Selection Cache::select(const Resource& kind, Scope scope, const kube::Key& key) const {
  return {.kind = &kind,
          .name_space = by_namespace_ || scope == Scope::named ? key.name_space.str() : "",
          .labels = scope == Scope::children ? children_selector_ : "",
          .name = scope == Scope::named ? key.name : ""};
}

Cache::Collection& Cache::collection(const Selection& selection) {
  std::unique_ptr<Collection>& slot = collections_[selection];
  if (!slot) {
    slot = std::make_unique<Collection>(*this, selection);
    count_watches(1);
  }
  return *slot;
}

void Cache::leave(const Place& place, Reader* reader) {
  Collection& left = *place.first;
  std::set<Reader*>& readers = left.readers[place.second];
  readers.erase(reader);
  if (readers.empty()) left.readers.erase(place.second);
  // Watches of a whole kind stay, since a write may be waiting on them, unless the kind has been removed.
  const Selection& selection = left.selection;
  const bool is_narrow = !selection.name.empty() || (!selection.labels.empty() && !left.holds_children);
  const bool unwanted = is_narrow || (!left.follower && !left.watch.last_error().empty());
  if (!left.readers.empty() || !unwanted) return;
  left.watch.stop();
  left.store = kube::Store<CachedObject>();
  std::erase_if(stopping_, [](const auto& each) { return each->watch.stopped(); });
  stopping_.push_back(std::move(collections_.extract(selection).mapped()));
  count_watches(-1);
}

void Cache::follow(const Resource& kind, std::function<void(const kube::Key&)> changed) {
  collection(select(kind, Scope::all, {})).follower = std::move(changed);
}

// Nobody can read an old state of what is not watched.
Task<> Cache::await(Selection selection, std::function<bool(const Collection&)> has_arrived) {
  const std::function<bool()> done = [&] {
    const auto* watched = lookup(collections_, selection);
    return watched == nullptr || has_arrived(**watched);
  };
  co_await changed_.until(done, after(kEchoTimeout));
}

Task<> Cache::await_version(const Resource& kind, Scope scope, Document written) {
  Selection selection = select(kind, scope, {written.name_space(), written.name()});
  return await(std::move(selection), [written = std::move(written)](const Collection& watched) {
    return version_number(watched.watch.position()) >= version_number(written.resource_version());
  });
}

Task<> Cache::await_removal(const Resource& kind, Document removed) {
  const kube::Key key{removed.name_space(), removed.name()};
  return await(select(kind, Scope::children, key), [key,
                                                    removed = std::move(removed)](const Collection& watched) {
    const CachedObject* object = watched.store.find(key);
    return object == nullptr || object->document().uid() != removed.uid() || object->document().is_ending();
  });
}

std::string Cache::last_error() const {
  for (const auto& [selection, each] : collections_) {
    if (each->follower && !each->watch.last_error().empty())
      return fmt::format("watching {}: {}", selection.kind->plural, each->watch.last_error());
  }
  return {};
}

void Cache::stop() {
  for (const auto& [selection, each] : collections_) each->watch.stop();
}

bool Cache::has_stopped() const {
  return std::ranges::all_of(collections_, [](const auto& each) { return each.second->watch.stopped(); }) &&
         std::ranges::all_of(stopping_, [](const auto& each) { return each->watch.stopped(); });
}

Cache::Reader::~Reader() {
  for (const auto& [place, fresh] : places_) cache_.leave(place, this);
}

void Cache::Reader::drop_unread() {
  for (auto at = places_.begin(); at != places_.end();) {
    if (std::exchange(at->second, false)) {
      ++at;
    } else {
      cache_.leave(at->first, this);
      at = places_.erase(at);
    }
  }
}

Cache::Collection& Cache::Reader::read(Collection& collection, const kube::Key& place) {
  places_[{&collection, place}] = true;
  collection.readers[place].insert(this);
  if (collection.store.synced()) return collection;
  // The server says 429 while it sets up its own cache of a new kind.
  const std::string& last_error = collection.watch.last_error();
  if (last_error.empty() || last_error.contains("answered 429")) throw NotCachedYet();
  fail("cannot read {}: {}", collection.selection.kind->plural, last_error);
}

std::vector<Document> Cache::Reader::read_whole(Collection& collection) {
  return transformed(read(collection, kEverything).store.all(),
                     [](const auto& each) { return each.second.document(); });
}

Document Cache::Reader::find(const Resource& kind, Scope scope, const kube::Key& key) {
  const CachedObject* object = read(cache_.collection(cache_.select(kind, scope, key)), key).store.find(key);
  return object != nullptr ? object->document() : Document();
}

std::vector<Document> Cache::Reader::all(const Resource& kind) {
  return read_whole(cache_.collection({.kind = &kind}));
}

std::vector<Document> Cache::Reader::labelled(const Resource& kind, const std::string& name_space,
                                              const std::string& selector) {
  return read_whole(cache_.collection({.kind = &kind, .name_space = name_space, .labels = selector}));
}

std::vector<Document> Cache::Reader::children(const Resource& kind, const std::string& manager,
                                              const kube::Key& owner) {
  const Collection& from = read(cache_.collection(cache_.select(kind, Scope::children, owner)),
                                children_of(owner.name_space, owner.name));
  std::vector<Document> out;
  for (const auto& [key, object] : kube::in_namespace(from.store.all(), owner.name_space)) {
    if (object.instance.view() == owner.name && object.manager.view() == manager)
      out.push_back(object.document());
  }
  return out;
}

}  // namespace ovenbird::operators
