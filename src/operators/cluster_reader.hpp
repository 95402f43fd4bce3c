#pragma once

#include <vector>

#include "operators/document.hpp"
#include "operators/kinds.hpp"

namespace ovenbird::operators {

// Which objects of a kind are watched, and so held in memory.
enum class Scope {
  all,
  children,  // Those with this operator's labels.
  named,     // One object, for as long as a resource refers to it.
};

// Ends a pass that has asked for something whose watch has not synced. The pass is run again when it has.
struct NotCachedYet {};

struct Health {
  enum class Outcome { not_asked_yet, answered, unreachable, silent };

  Outcome outcome = Outcome::not_asked_yet;
  int status = 0;

  bool is_good() const { return status >= 200 && status < 300; }
  bool operator==(const Health&) const = default;
};

// The cluster as one resource's pass sees it. Whatever the pass reads, it is run again when that changes.
class ClusterReader {
 public:
  virtual ~ClusterReader() = default;

  virtual Document find(const Resource& kind, Scope scope, const kube::Key& key) = 0;
  virtual std::vector<Document> all(const Resource& kind) = 0;
  // Those that carry the labels of that resource.
  virtual std::vector<Document> children(const Resource& kind, const std::string& manager,
                                         const kube::Key& owner) = 0;
  // The latest answer to a GET of the server's root. A resource asks one server at most.
  virtual Health health(const std::string& server_url) = 0;
};

}  // namespace ovenbird::operators
