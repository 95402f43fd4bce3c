#pragma once

#include "inspect/flows/flow_query.hpp"

// Flows in words.
namespace ovenbird::inspect {

inline constexpr std::array kFlowHeads = {"TIME",    "SOURCE", "DESTINATION", "PORT",
                                          "VERDICT", "COUNT",  "CAUSE"};
std::vector<std::string> flow_cells(const network::Flow& flow, const network::FlowCount& count);

// Such as tcp/80, or icmp.
std::string port_text(const network::Flow& flow);
// The reason, a colon, and what that means here. Empty for an allowed flow.
std::string cause_text(const network::DropCause& cause);

// For tables, which show no address of an end that has a name.
network::FlowCounts without_families(const network::FlowCounts& flows);
// The most recent last.
std::vector<std::pair<network::Flow, network::FlowCount>> in_order(const network::FlowCounts& flows);

json::object to_json(const FlowAnswer& answer);

}  // namespace ovenbird::inspect
