#pragma once

#include "inspect/on_node/flow_text.hpp"
#include "inspect/on_node/node_databases.hpp"

// Flows, in the words of the objects that they come from.
namespace ovenbird::inspect {

// Nothing for a flow that every cluster has.
std::optional<Step> explain_step(NodeDatabases& databases, const Packet& packet, const LogicalFlow& flow);

// Where a packet's way through a bridge has ended.
struct DeadEnd {
  std::string bridge;
  FlowHit hit;
  LogicalFlow flow;
  std::optional<LogicalFlow> refusing_acl;
  Fields fields;
};
Drop explain_drop(NodeDatabases& databases, const Packet& packet, const DeadEnd& end);

// The port in that register.
Document port_in(NodeDatabases& databases, const Fields& fields, const char* reg);
// Such as "tcp port 80 from 192.0.2.1".
std::string traffic_of(const Packet& packet, bool is_ingress);

// `owner` is the pod or the guest.
Drop unbound_port(const Hop& owner);

}  // namespace ovenbird::inspect
