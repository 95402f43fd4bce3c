#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "network/zone.hpp"
#include "ovsdb/database.hpp"

namespace ovenbird::node {

// Tells when a veth's name can be reused. If a port is removed and added again while ovs-vswitchd is busy, it
// sees no change and keeps the deleted link. Needed with Open vSwitch 3.5; no fixed release is known.
class VethNameReuse {
 public:
  VethNameReuse(network::Zone& zone, const ovsdb::Database& vswitch) : zone_(zone), vswitch_(vswitch) {}

  // Its port is no longer wanted.
  void on_removed(std::string veth);
  // The number to wait for with passed() before making a veth of this name.
  std::int64_t claim(const std::string& veth);
  bool passed(std::int64_t number) const { return read("cur_cfg") >= number; }

 private:
  std::int64_t read(std::string_view column) const;

  network::Zone& zone_;
  const ovsdb::Database& vswitch_;
  // The names removed since the last wait. Nothing when that could be any name.
  std::optional<std::set<std::string>> removed_;
  std::int64_t raised_ = 0;
};

}  // namespace ovenbird::node
