#pragma once

#include <functional>
#include <map>
#include <memory>

#include "kube/client.hpp"
#include "operators/kit/document.hpp"
#include "operators/kit/kinds.hpp"

namespace ovenbird::operators {

// Which objects of a kind are watched, and so held in memory.
enum class Scope {
  all,
  children,  // Those with this operator's labels.
  named,     // One object, for as long as a resource refers to it.
};

// Ends a pass that has asked for something whose watch has not synced. The pass is run again when it has.
struct NotCachedYet {};

// One operator's watches of one cluster. Each begins when it is first read, and one of a single object ends
// when nobody reads it any more.
class Cache {
  class Collection;
  using Place = std::pair<Collection*, kube::Key>;

 public:
  // `managers` are the values of the managed-by label that mark children. With `by_namespace`, each
  // namespace has watches of its own, for credentials that are good for only some.
  Cache(kube::Client& client, const std::vector<std::string>& managers, bool by_namespace);
  ~Cache();

  // Remembers what it has read, and calls `wake` when any of that changes.
  class Reader {
   public:
    Reader(Cache& cache, std::function<void()> wake) : cache_(cache), wake_(std::move(wake)) {}
    Reader(const Reader&) = delete;
    ~Reader();

    // Forgets what was not read since the last call.
    void drop_unread();

    Document find(const Resource& kind, Scope scope, const kube::Key& key);
    std::vector<Document> all(const Resource& kind);
    std::vector<Document> labelled(const Resource& kind, const std::string& name_space,
                                   const std::string& selector);
    // Those that carry the labels of that resource.
    std::vector<Document> children(const Resource& kind, const std::string& manager, const kube::Key& owner);

   private:
    friend class Collection;
    Collection& read(Collection& collection, const kube::Key& place);
    std::vector<Document> read_whole(Collection& collection);

    Cache& cache_;
    std::function<void()> wake_;
    std::map<Place, bool> places_;  // True when it was read again.
  };

  // Watches a whole kind, and reports each object that changes.
  void follow(const Resource& kind, std::function<void(const kube::Key&)> changed);

  // These return once a write of ours has come back through the watch, so that the next pass does not repeat
  // it, or after a few seconds.
  Task<> await_version(const Resource& kind, Scope scope, Document written);
  Task<> await_removal(const Resource& kind, Document removed);

  // Why the watch of a followed kind is not running, or nothing.
  std::string last_error() const;

  // The cache may be destroyed only once its watches have stopped.
  void stop();
  bool has_stopped() const;

 private:
  struct Selection {
    const Resource* kind;
    std::string name_space;
    std::string labels;
    std::string name;

    auto operator<=>(const Selection&) const = default;
  };

  Selection select(const Resource& kind, Scope scope, const kube::Key& key) const;
  Collection& collection(const Selection& selection);
  Task<> await(Selection selection, std::function<bool(const Collection&)> has_arrived);
  void leave(const Place& place, Reader* reader);

  kube::Client& client_;
  std::string children_selector_;
  bool by_namespace_;
  Signal changed_;
  std::map<Selection, std::unique_ptr<Collection>> collections_;
  std::vector<std::unique_ptr<Collection>> stopping_;
};

}  // namespace ovenbird::operators
