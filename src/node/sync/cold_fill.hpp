#pragma once

#include <map>

#include "node/sync/barrier.hpp"

namespace ovenbird::node {

// Puts the Services into an empty Northbound database in a few parts, each once OVN has installed the last.
// OVN's daemons hold a transaction several times over, and keep much of that memory for good.
class ColdFill {
 public:
  ColdFill(ovsdb::Database& northbound, Barrier& barrier) : northbound_(northbound), barrier_(barrier) {}

  // Passes the rows on to the database, now or later.
  void set(ovsdb::Rows rows);
  // Once the zone is complete and the database has been read, and after each change from then on.
  void advance();

  bool is_done() const { return is_done_; }

 private:
  ovsdb::Database& northbound_;
  Barrier& barrier_;
  std::map<std::string, ovsdb::Rows> waiting_;
  std::size_t part_size_ = 0;
  std::size_t parts_ = 0;
  std::int64_t last_part_ = 0;
  bool is_done_ = false;
};

}  // namespace ovenbird::node
