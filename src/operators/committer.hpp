#pragma once

#include "operators/cache.hpp"
#include "operators/pass.hpp"

namespace ovenbird::operators {

// The cache was behind the API server. The pass is silently run again.
struct StaleCache {};

// Makes the writes for the resources of one kind. Each call returns once the cache shows the result.
class Committer {
 public:
  // For children that the server alters, as through a webhook: a hash of what was sent and what was stored.
  // While both are unchanged, it is not sent again.
  using Accepted = std::map<std::pair<const Resource*, std::string>, std::string>;

  // `may_write` is asked before each request.
  Committer(kube::Client& client, Cache& cache, const KindDefinition& definition,
            std::function<bool()> may_write);

  // True if it sent anything.
  Task<bool> carry_out(const Document& resource, const Write& write, Accepted& accepted);
  Task<> replace_status(const Document& resource, json::object status);
  Task<> set_finalizer(const Document& resource, bool present);

 private:
  Task<bool> apply(const Document& resource, const Write& write, Accepted& accepted);
  Task<> check_unused(const Document& resource, const Write& write);
  Task<> update(const Resource& kind, Scope scope, Task<json::object> request);
  Task<> await(const Resource& kind, Scope scope, const json::object& written);
  void count_write();

  kube::Client& client_;
  Cache& cache_;
  const KindDefinition& definition_;
  std::function<bool()> may_write_;
  Counter writes_;
};

}  // namespace ovenbird::operators
