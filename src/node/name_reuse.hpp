#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "network/zone.hpp"
#include "ovsdb/database.hpp"

namespace ovenbird::node {

// Tells when a veth's name can be used again. ovs-vswitchd knows a port by its name. If it is busy while a
// port goes and comes back, it sees no change, and goes on listening to the link that is gone.
class NameReuse {
 public:
  NameReuse(network::Zone& zone, const ovsdb::Database& vswitch) : zone_(zone), vswitch_(vswitch) {}

  // Its port is no longer wanted.
  void on_removed(std::string veth);
  // What has to have passed before a veth of this name is made.
  std::int64_t claim(const std::string& veth);
  bool passed(std::int64_t number) const { return read("cur_cfg") >= number; }

 private:
  std::int64_t read(std::string_view column) const;

  network::Zone& zone_;
  const ovsdb::Database& vswitch_;
  // Since ovs-vswitchd was last asked to catch up. Nothing when that could be any name.
  std::optional<std::set<std::string>> removed_;
  std::int64_t raised_ = 0;
};

}  // namespace ovenbird::node
