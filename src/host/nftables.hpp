#pragma once

#include <chrono>
#include <map>
#include <string>

namespace ovenbird::host {

// Adding the table first lets the delete succeed when there is none.
inline constexpr const char* kDeleteTable = "add table inet ovenbird\ndelete table inet ovenbird\n";

// Fails unless the name can stand between quotes in a rule.
void check_link_name(const std::string& name);

// Runs the commands in one transaction, and returns what they print. A refusal is an Error. Blocks.
std::string run_nftables(const std::string& commands);

// While Open vSwitch has no flows or no conntrack state, packets for pods reach the host, which would answer
// with TCP resets. This drops those resets on the uplink for kResetHold. Blocks.
void hold_back_resets(const std::string& nic, const std::string& bridge);
// TCP waits up to two minutes before it sends again.
inline constexpr std::chrono::seconds kResetHold{180};

// Deletes both of our tables, if they are there. Blocks.
void remove_nftables();

// Every table of the host, as JSON. Blocks.
std::string list_nftables();
// Those of other programs, each as JSON, by its family and name. Blocks.
std::map<std::string, std::string> list_foreign_nftables();

inline bool is_our_table(std::string_view name) { return name == "ovenbird" || name == "ovenbird_outage"; }

}  // namespace ovenbird::host
