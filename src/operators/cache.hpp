#pragma once

#include <functional>
#include <map>
#include <memory>
#include <tuple>

#include "base/metrics.hpp"
#include "kube/client.hpp"
#include "operators/cluster_reader.hpp"
#include "operators/health.hpp"

namespace ovenbird::operators {

// The watches of one operator. Each begins when it is first read, and one of a single object ends when nobody
// reads it any more. Objects are held as compressed JSON.
class Cache {
  class Collection;
  using Place = std::pair<Collection*, kube::Key>;

 public:
  // `managers` are the values of the managed-by label that mark children.
  Cache(kube::Client& client, const std::vector<std::string>& managers);
  ~Cache();

  // Remembers what it has read, and calls `wake` when any of that changes.
  class Reader final : public ClusterReader {
   public:
    Reader(Cache& cache, std::function<void()> wake) : cache_(cache), wake_(std::move(wake)) {}
    Reader(const Reader&) = delete;
    ~Reader() override;

    // Forgets what was not read since the last call.
    void drop_unread();

    Document find(const Resource& kind, Scope scope, const kube::Key& key) override;
    std::vector<Document> all(const Resource& kind) override;
    std::vector<Document> children(const Resource& kind, const std::string& manager,
                                   const kube::Key& owner) override;
    Health health(const std::string& server_url) override;

   private:
    friend class Collection;
    Collection& read(Collection& collection, const kube::Key& place);

    Cache& cache_;
    std::function<void()> wake_;
    std::map<Place, bool> places_;  // True when it was read again.
    std::optional<HealthCheck> health_;
    bool health_was_read_ = false;
  };

  // Watches a whole kind, and reports each object that changes.
  void follow(const Resource& kind, std::function<void(const kube::Key&)> changed);

  // These return once a write of ours has come back through the watch, so that the next pass does not repeat
  // it, or after a few seconds.
  Task<> await_version(const Resource& kind, Scope scope, std::string resource_version);
  Task<> await_removal(const Resource& kind, kube::Key key, std::string uid);

  // Why the watch of a followed kind is not running, or nothing.
  std::string last_error() const;

 private:
  Collection& collection(const Resource& kind, Scope scope, const kube::Key& key = {});
  void leave(const Place& place, Reader* reader);

  kube::Client& client_;
  std::string selector_;
  Signal changed_;
  std::map<std::tuple<const Resource*, Scope, kube::Key>, std::unique_ptr<Collection>> collections_;
  std::vector<std::unique_ptr<Collection>> stopping_;
  Gauge watches_;
};

}  // namespace ovenbird::operators
