#pragma once

#include <cstdint>

#include "ovsdb/database.hpp"

namespace ovenbird::node {

// Tells when Northbound rows have become flows. OVN passes a number along with them, from NB_Global's nb_cfg
// to br-int's ovn-nb-cfg.
class Barrier {
 public:
  Barrier(ovsdb::Database& northbound, const ovsdb::Database& vswitch)
      : northbound_(northbound), vswitch_(vswitch) {}

  // A number for all the rows that are wanted now.
  std::int64_t raise();
  std::int64_t installed() const;
  bool passed(std::int64_t number) const { return installed() >= number; }

  // Call it whenever the Northbound replica has changed.
  void follow();

 private:
  const ovsdb::Row* global();

  ovsdb::Database& northbound_;
  const ovsdb::Database& vswitch_;
  ovsdb::Uuid global_;
  std::int64_t raised_ = 0;
};

}  // namespace ovenbird::node
