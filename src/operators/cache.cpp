#include "operators/cache.hpp"

#include <zlib.h>

#include <set>

#include "base/text.hpp"
#include "kube/watch.hpp"

namespace ovenbird::operators {
namespace {

constexpr auto kEchoTimeout = 5s;

// Paths of keys, each followed by a space. Without any, everything is kept.
std::vector<std::string> kept_paths(const Resource& kind, Scope scope) {
  if (&kind == &kClaims && scope == Scope::all)
    return {"metadata ownerReferences ", "metadata deletionTimestamp ", "spec dataSource ", "status phase "};
  if (&kind == &kNodes) {
    return {"metadata labels ", fmt::format("metadata annotations {} ", kChassisEncapIp),
            fmt::format("metadata annotations {} ", kPodNetworkChassis)};
  }
  if (&kind == &kPods) {
    return {"metadata uid ",
            "metadata labels ",
            "metadata annotations ",
            "metadata deletionTimestamp ",
            "spec nodeName ",
            "status phase ",
            "status hostIP ",
            "status conditions ",
            "status containerStatuses ",
            "spec volumes "};
  }
  if (&kind == &kDefinitions) return {"status conditions ", "metadata deletionTimestamp "};
  return {};
}

void append_kept(JsonValue object, const std::string& above, const std::vector<std::string>& kept,
                 kube::Head& head, std::string& out) {
  out += '{';
  object.fields([&](std::string_view key, JsonValue value) {
    if (above == "metadata " && (head.read(key, value) || key == "managedFields")) return;
    // A list's items lack these, and must equal the same objects from a watch.
    if (above.empty() && (key == "kind" || key == "apiVersion")) return;
    const std::string path = fmt::format("{}{} ", above, key);
    const bool whole = path != "metadata " && (kept.empty() || contains(kept, path));
    const auto leads_on = [&](const std::string& each) { return each.starts_with(path); };
    if (!whole && path != "metadata " && std::ranges::none_of(kept, leads_on)) return;
    if (out.back() != '{') out += ',';
    out += fmt::format("\"{}\":", key);
    if (whole) {
      out += value.source();
    } else {
      append_kept(value, path, kept, head, out);
    }
  });
  out += '}';
}

// Workloads and scripts shrink to about a third.
class PackedText {
 public:
  PackedText() = default;
  explicit PackedText(const std::string& text) : size_(text.size()) {
    uLongf length = compressBound(size_);
    bytes_.resize(length);
    if (compress(bytes_.data(), &length, reinterpret_cast<const Bytef*>(text.data()), size_) != Z_OK)
      throw std::bad_alloc();
    bytes_.resize(length);
    bytes_.shrink_to_fit();
  }

  std::string str() const {
    std::string text(size_, '\0');
    uLongf length = size_;
    if (uncompress(reinterpret_cast<Bytef*>(text.data()), &length, bytes_.data(), bytes_.size()) != Z_OK)
      throw std::bad_alloc();
    return text;
  }

  bool operator==(const PackedText&) const = default;

 private:
  std::size_t size_ = 0;
  std::vector<Bytef> bytes_;
};

struct CachedObject {
  kube::Key key;
  std::string resource_version;
  Symbol manager;
  Symbol instance;
  PackedText text;  // Without its name, namespace, resourceVersion and managedFields.

  static CachedObject read(JsonValue object, kube::Head& head, const std::vector<std::string>& kept = {}) {
    std::string text;
    append_kept(object, "", kept, head, text);
    return {.key = head.key, .resource_version = head.resource_version, .text = PackedText(text)};
  }

  bool operator==(const CachedObject& other) const { return text == other.text; }

  Document document() const {
    json::value value = parse_value(text.str());
    json::object& metadata = object_at(value.as_object(), "metadata");
    metadata["name"] = key.name;
    set_text(metadata, "namespace", key.name_space.str());
    metadata["resourceVersion"] = resource_version;
    return Document(std::move(value));
  }
};

std::int64_t version_number(const std::string& resource_version) {
  return parse_integer(resource_version, 0, INT64_MAX).value_or(0);
}

// Neither can be the key of an object.
const kube::Key kEverything;
kube::Key children_of(const Symbol& name_space, const std::string& instance) {
  return {name_space, "/" + instance};
}

}  // namespace

class Cache::Collection final : public kube::Sink {
 public:
  Collection(Cache& cache, const Resource& resource, Scope reach, const kube::Key& name)
      : kind(resource),
        scope(reach),
        key(name),
        store([this](const CachedObject* before, const CachedObject* after) { on_change(before, after); },
              [this] { on_synced(); }),
        watch(cache.client_, kind, *this,
              {.name_space = key.name_space.str(),
               .label_selector = scope == Scope::children ? cache.selector_ : "",
               .field_selector = scope == Scope::named ? "metadata.name=" + key.name : ""}),
        changed_(cache.changed_),
        kept_(kept_paths(kind, scope)) {}

  void upsert(JsonValue object, kube::Head& head) override {
    CachedObject cached = CachedObject::read(object, head, kept_);
    if (scope == Scope::children) {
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

  const Resource& kind;
  const Scope scope;
  const kube::Key key;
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

Cache::Cache(kube::Client& client, const std::vector<std::string>& managers)
    : client_(client),
      selector_(fmt::format("{} in ({})", kManagerLabel, join(managers, ","))),
      changed_(client.loop()),
      watches_("ovenbird_operator_watches", "Collections and single objects that are watched.", {}) {}

Cache::~Cache() = default;

Cache::Collection& Cache::collection(const Resource& kind, Scope scope, const kube::Key& key) {
  const kube::Key& name = scope == Scope::named ? key : kEverything;
  std::unique_ptr<Collection>& slot = collections_[{&kind, scope, name}];
  if (!slot) slot = std::make_unique<Collection>(*this, kind, scope, name);
  watches_.set(collections_.size());
  return *slot;
}

void Cache::leave(const Place& place, Reader* reader) {
  Collection& left = *place.first;
  std::set<Reader*>& readers = left.readers[place.second];
  readers.erase(reader);
  if (readers.empty()) left.readers.erase(place.second);
  // Watches of a whole kind stay, since a write may be waiting on them, unless the kind has been removed.
  const bool unwanted = left.scope == Scope::named || (!left.follower && !left.watch.last_error().empty());
  if (!left.readers.empty() || !unwanted) return;
  left.watch.stop();
  left.store.erase(left.key);
  std::erase_if(stopping_, [](const auto& each) { return each->watch.stopped(); });
  stopping_.push_back(std::move(collections_.extract({&left.kind, left.scope, left.key}).mapped()));
  watches_.set(collections_.size());
}

void Cache::follow(const Resource& kind, std::function<void(const kube::Key&)> changed) {
  collection(kind, Scope::all).follower = std::move(changed);
}

Task<> Cache::await_version(const Resource& kind, Scope scope, std::string resource_version) {
  const std::function<bool()> arrived = [&] {
    return version_number(collection(kind, scope).watch.position()) >= version_number(resource_version);
  };
  co_await changed_.until(arrived, after(kEchoTimeout));
}

Task<> Cache::await_removal(const Resource& kind, kube::Key key, std::string uid) {
  const std::function<bool()> gone = [&] {
    const CachedObject* object = collection(kind, Scope::children).store.find(key);
    return object == nullptr || object->document().uid() != uid || object->document().is_ending();
  };
  co_await changed_.until(gone, after(kEchoTimeout));
}

std::string Cache::last_error() const {
  for (const auto& [name, each] : collections_) {
    if (each->follower && !each->watch.last_error().empty())
      return fmt::format("watching {}: {}", each->kind.plural, each->watch.last_error());
  }
  return {};
}

Cache::Reader::~Reader() {
  for (const auto& [place, fresh] : places_) cache_.leave(place, this);
}

void Cache::Reader::drop_unread() {
  if (!std::exchange(health_was_read_, false)) health_.reset();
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
  fail("cannot read {}: {}", collection.kind.plural, last_error);
}

Document Cache::Reader::find(const Resource& kind, Scope scope, const kube::Key& key) {
  const CachedObject* object = read(cache_.collection(kind, scope, key), key).store.find(key);
  return object != nullptr ? object->document() : Document();
}

std::vector<Document> Cache::Reader::all(const Resource& kind) {
  return transformed(read(cache_.collection(kind, Scope::all), kEverything).store.all(),
                     [](const auto& each) { return each.second.document(); });
}

std::vector<Document> Cache::Reader::children(const Resource& kind, const std::string& manager,
                                              const kube::Key& owner) {
  const Collection& from =
      read(cache_.collection(kind, Scope::children), children_of(owner.name_space, owner.name));
  std::vector<Document> out;
  for (const auto& [key, object] : kube::in_namespace(from.store.all(), owner.name_space)) {
    if (object.instance.str() == owner.name && object.manager.str() == manager)
      out.push_back(object.document());
  }
  return out;
}

Health Cache::Reader::health(const std::string& server_url) {
  if (!health_ || health_->url() != server_url) health_.emplace(cache_.client_.loop(), server_url, wake_);
  health_was_read_ = true;
  return health_->latest();
}

}  // namespace ovenbird::operators
