#pragma once

#include "base/metrics.hpp"
#include "operators/kit/clusters.hpp"
#include "operators/kit/plan.hpp"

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
  Committer(Cluster& home, const Resource& kind, std::function<bool()> may_write);

  // True if it sent anything.
  Task<bool> carry_out(const Owner& owner, const Write& write, Accepted& accepted);
  Task<> replace_status(const Document& resource, json::object status);

 private:
  Task<bool> apply(const Owner& owner, const Write& write, Accepted& accepted);
  Task<Document> claim(const Owner& owner, const Write& write);
  Task<> check_alive(const Owner& owner);
  Task<> sweep(const Owner& owner, const Write& write);
  Task<Document> update(Cluster& cluster, const Resource& kind, Task<json::object> request);
  void count_write();

  Cluster& home_;
  const Resource& kind_;
  std::string manager_;
  std::function<bool()> may_write_;
  Counter writes_;
};

}  // namespace ovenbird::operators
