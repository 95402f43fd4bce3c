#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "network/api/egress_ip.hpp"
#include "network/api/views.hpp"

namespace ovenbird::cluster {

// Whether a node answers probes. One that has only just come to be probed is neither.
enum class ProbeState { unknown, up, down };

// For a node that cannot hold the address: the rest of a sentence that begins with its name.
const char* why_ineligible(const network::Node& node, ProbeState reach, const IpAddress& address);

struct EgressDecision {
  struct Problem {
    std::string_view reason;
    std::string message;
    std::optional<IpAddress> address;  // None for text that is no address.
  };

  const network::EgressIp* object = nullptr;
  std::vector<network::EgressIp::Item> items;
  std::vector<Problem> problems;

  bool changes_status() const { return items != object->items; }
};

struct EgressInputs {
  const network::AddressPlan& plan;
  const std::map<kube::Key, network::Node>& nodes;
  const std::map<kube::Key, network::EgressIp>& objects;
  FunctionRef<ProbeState(const network::Node&)> reach;
  // Addresses that their last node may not have released yet.
  const std::set<IpAddress>& releasing;
  // Whether a holder that is down keeps the object's address for now.
  FunctionRef<bool(const network::EgressIp&, const network::Node&)> gets_more_time;
};

// The status that each object should have. An address stays where it is for as long as it can. It goes
// straight to another node only from one that is down; otherwise it is taken away first, and placed by a
// later call.
std::vector<EgressDecision> plan_egress(const EgressInputs& inputs);

// The same for commands, which take each node to answer its probes.
std::vector<EgressDecision> plan_among_ready(const network::AddressPlan& plan,
                                             const std::map<kube::Key, network::Node>& nodes,
                                             const std::map<kube::Key, network::EgressIp>& objects);

}  // namespace ovenbird::cluster
