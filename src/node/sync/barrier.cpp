#include "node/sync/barrier.hpp"

#include "base/text.hpp"
#include "network/model/ovn_tables.hpp"

namespace ovenbird::node {

std::int64_t Barrier::raise() {
  const ovsdb::Row* row = global();
  raised_ = std::max({raised_, installed(), row != nullptr ? (*row)["nb_cfg"].integer() : 0}) + 1;
  follow();
  return raised_;
}

void Barrier::follow() {
  if (raised_ == 0) return;
  ovsdb::Rows rows("barrier");
  if (const ovsdb::Row* row = global(); row != nullptr) rows.amend(row->id()).set("nb_cfg", raised_);
  northbound_.set(std::move(rows));
}

const ovsdb::Row* Barrier::global() {
  const ovsdb::Row* row = northbound_.replica().find(global_);
  if (row == nullptr) row = northbound_.replica().find(network::nb::kGlobal);
  if (row != nullptr) global_ = row->id().uuid;
  return row;
}

std::int64_t Barrier::installed() const {
  const ovsdb::Row* bridge = vswitch_.replica().find(network::ovs::kBridge, "br-int");
  if (bridge == nullptr) return 0;
  return parse_integer((*bridge)["external_ids"].text_at("ovn-nb-cfg"), 0, INT64_MAX - 1).value_or(0);
}

}  // namespace ovenbird::node
