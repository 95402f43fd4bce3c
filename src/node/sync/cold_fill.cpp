#include "node/sync/cold_fill.hpp"

#include "network/model/ovn_tables.hpp"
#include "network/services/services.hpp"

namespace ovenbird::node {
namespace {

constexpr std::size_t kSmallestPart = 128;
constexpr std::size_t kMostParts = 16;

}  // namespace

void ColdFill::set(ovsdb::Rows rows) {
  if (is_done_ || !rows.owner.starts_with(network::kServiceOwner.prefix))
    return northbound_.set(std::move(rows));
  const std::string owner = rows.owner;
  waiting_.insert_or_assign(owner, std::move(rows));
}

void ColdFill::advance() {
  if (is_done_ || !barrier_.passed(last_part_)) return;
  if (part_size_ == 0) {
    const bool is_empty = northbound_.replica().find(network::nb::kLoadBalancer) == nullptr;
    part_size_ = is_empty ? std::max(kSmallestPart, waiting_.size() / kMostParts + 1) : SIZE_MAX;
    // The switches and routers go first, since each of those makes ovn-northd compute everything again.
    if (waiting_.size() > part_size_) return void(last_part_ = barrier_.raise());
  }
  // Services that change meanwhile come back to wait, so the last part takes whatever is left.
  if (++parts_ == kMostParts) part_size_ = SIZE_MAX;
  for (std::size_t count = 0; count < part_size_ && !waiting_.empty(); ++count)
    northbound_.set(std::move(waiting_.extract(waiting_.begin()).mapped()));
  is_done_ = waiting_.empty();
  if (!is_done_) last_part_ = barrier_.raise();
}

}  // namespace ovenbird::node
