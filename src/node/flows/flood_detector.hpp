#pragma once

#include <map>

#include "base/task.hpp"
#include "node/flows/drop_flows.hpp"

namespace ovenbird::node {

// Finds who uses up the meter that all drops share.
class FloodDetector {
 public:
  // For each copy that has come through that meter. Returns the floods that it reveals.
  std::vector<Flood> count(const DroppedPacket& packet, Deadline now);

 private:
  std::vector<Flood> end_period();

  Deadline period_ends_ = Deadline::min();
  std::map<Flood, std::uint32_t> counts_;
  std::uint32_t total_ = 0;
};

}  // namespace ovenbird::node
