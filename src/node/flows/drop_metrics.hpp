#pragma once

#include "base/metrics.hpp"
#include "network/flows/flow.hpp"

namespace ovenbird::node {

// ovenbird_drops_total, with a bounded number of series, since tenants choose their policies' names.
class DropMetrics {
 public:
  ~DropMetrics();

  void add(const Symbol& name_space, const network::DropCause& cause, std::uint32_t count,
           network::Second now);

 private:
  struct Labels {
    Symbol name_space;
    Symbol policy;
    Symbol reason;
    auto operator<=>(const Labels&) const = default;
  };
  struct Series {
    Counter counter;
    network::Second last = 0;
  };

  Labels within_limits(Labels labels, network::Second now);

  std::map<Labels, Series> series_;
};

}  // namespace ovenbird::node
