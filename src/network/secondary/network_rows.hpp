#pragma once

#include "network/api/pod_interface.hpp"
#include "ovsdb/rows.hpp"

// A secondary network in one node's zone.
namespace ovenbird::network {

// A network, and one node's part of it.
struct NetworkOnNode {
  SecondaryNetwork network;
  std::vector<Subnet> node_subnets;  // In layer3.

  static NetworkOnNode of(const InterfaceGrant& grant);

  bool operator==(const NetworkOnNode&) const = default;
};

// The switch that the node's pods are on.
ovsdb::RowId pod_switch(const SecondaryNetwork& network);
// The end in br-int of the patch that ovn-controller makes to a localnet network's bridge.
std::string localnet_patch_name(const SecondaryNetwork& network);

// `is_bridged` says whether a localnet network may use the bridge that its physical network is mapped to.
void add_network_rows(const LocalNode& node, const NetworkOnNode& here, bool is_bridged, ovsdb::Rows& rows);

// The way to another node's pods in layer3.
void add_network_peer(const LocalNode& node, const NetworkOnNode& there, const Node& remote,
                      ovsdb::Rows& rows);

// Makes a switch track connections, which it does only if one of its ACLs could allow one.
void track_connections(const ovsdb::RowId& on_switch, ovsdb::Rows& rows);

}  // namespace ovenbird::network
