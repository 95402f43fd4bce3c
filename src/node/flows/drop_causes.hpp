#pragma once

#include "network/flows/address_names.hpp"
#include "node/flows/drop_flows.hpp"
#include "ovsdb/database.hpp"

namespace ovenbird::node {

// A dropped packet by its names and its cause.
struct ExplainedDrop {
  network::Flow flow;
  // Of the pod or the Service that the cause is about.
  Symbol name_space;
};

class DropCauses {
 public:
  DropCauses(network::Zone& zone, const ovsdb::Database& northbound, const ovsdb::Replica& vswitch)
      : zone_(zone), northbound_(northbound), vswitch_(vswitch) {}

  // With the address that the sending pod really has, where port security has dropped it.
  DroppedPacket with_true_source(DroppedPacket packet) const;
  // Before each batch.
  void refresh() { may_read_acls_ = true; }
  // Nothing for a packet that is of no interest, or was not lost after all.
  std::optional<ExplainedDrop> explain(const DroppedPacket& packet, const network::AddressNames& names);

 private:
  struct Acl {
    network::DropCause cause;
    network::Direction direction = network::Direction::egress;
  };

  void read_acls();
  const Acl* find_acl(std::uint32_t label);
  void explain_acl(const DroppedPacket& packet, ExplainedDrop& drop);
  network::DropCause cause_elsewhere(const DroppedPacket& packet, const network::Flow& flow) const;

  network::Zone& zone_;
  const ovsdb::Database& northbound_;
  const ovsdb::Replica& vswitch_;
  // By label. An ACL that has gone is kept for a while, since copies are read a little late.
  std::map<std::uint32_t, Acl> acls_, earlier_acls_;
  bool may_read_acls_ = true;
  // The database had all of this revision when they were read.
  std::uint64_t revision_read_ = 0;
};

}  // namespace ovenbird::node
