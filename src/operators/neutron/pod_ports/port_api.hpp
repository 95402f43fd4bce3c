#pragma once

#include "operators/neutron/pod_ports/openstack_client.hpp"

// What pods' ports need of Neutron's API.
namespace ovenbird::operators::neutron {

// A NeutronNetwork with its names looked up, by its own credentials.
struct ResolvedNetwork {
  OpenStackClient::Login login;
  Document network;
  // Nothing leaves them to Neutron.
  std::optional<std::vector<std::string>> security_groups;
};

Task<ResolvedNetwork> resolve_network(OpenStackClient& cloud, network::ApiObject neutron_network);

// The description is how a port is found again if the answer to this request is lost.
json::object port_request(const ResolvedNetwork& resolved, const network::PodInterface& interface,
                          const std::string& description);

// `subnets` are those of the port's network.
network::InterfaceGrant grant_for(const Document& port, const Document& network, const Document& subnets);

// For `ovenbird trace`: the port with that name or id, with its addresses, routes and security groups.
Task<json::object> describe_port(OpenStackClient& cloud, std::string name);

Task<bool> port_exists(OpenStackClient& cloud, OpenStackClient::Login login, std::string id);

}  // namespace ovenbird::operators::neutron
