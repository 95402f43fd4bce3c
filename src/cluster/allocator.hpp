#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "network/api/views.hpp"

namespace ovenbird::cluster {

// Which node has which subnets and id. The Nodes' annotations are the record, and this is rebuilt from them.
class Allocator {
 public:
  struct Decision {
    const network::Node* node;
    // Set when the node's annotations have to change.
    std::optional<network::NodeAllocation> to_write;
    // Set when its users should be told something.
    std::string reason;
    std::string message;
    // It lacks something that another node's release could give it.
    bool is_waiting = false;
  };

  explicit Allocator(network::AddressPlan plan)
      : plan_(std::move(plan)), cursors_(plan_.pod_network.subnets.size()) {}

  // Adopts what all of these nodes have before it hands anything out. Of two that claim the same thing, the
  // one that holds it keeps it, or else the older.
  std::vector<Decision> assign(std::vector<const network::Node*> nodes);

  // A node that comes back under the same name gets the same again, unless that was needed meanwhile.
  void release(const std::string& name);

 private:
  void adopt(Decision& decision);
  void complete(Decision& decision);
  void claim_missing(network::NodeAllocation& held, const network::NodeAllocation& wanted);
  void unclaim(const network::NodeAllocation& held);
  bool claim(const Subnet& subnet);
  std::optional<Subnet> claim_free_subnet(Family family);
  int claim_free_id();
  std::string claim_the_rest(network::NodeAllocation& held);

  network::AddressPlan plan_;
  std::map<std::string, network::NodeAllocation> holdings_;
  // Node subnets, and transit addresses as subnets of one. None overlap.
  std::set<Subnet> claimed_;
  std::set<int> ids_;
  // Subnets and ids are given out round-robin, so that a freed one stays unused for as long as possible.
  std::vector<std::uint64_t> cursors_;
  int last_id_ = 0;
  std::deque<std::pair<std::string, network::NodeAllocation>> released_;
};

}  // namespace ovenbird::cluster
