#pragma once

#include <map>

#include "network/api/network_config.hpp"

namespace ovenbird::cluster {

// Networks of different scopes or shapes have different keys. The scope is a namespace, or empty for the
// cluster.
Symbol network_key(const network::SecondaryNetwork& network, const Symbol& scope);

// Addresses are unique within this. Localnet networks share it if they are on the same VLAN of one physical
// network.
Symbol segment_of(const network::SecondaryNetwork& network);

// What a PodInterface or an IPAMClaim has. A claim has only addresses.
struct Holding {
  network::InterfaceGrant grant;
  Symbol node;
  // As namespace/name. A claim shares its addresses with its pod.
  Symbol claim;

  bool operator==(const Holding&) const = default;
};

// What is taken on the secondary networks. Everything is given out round-robin, so that what is freed stays
// unused for as long as possible.
class AddressPools {
 public:
  void count(const Holding& holding, int change);

  // Picks what the request leaves open, and takes nothing yet. An InterfaceRefusal says why it cannot.
  Holding choose(const network::NetworkConfig& config, const network::PodInterface& interface,
                 const std::vector<Subnet>& fixed);

  // The address with its subnet's length. An InterfaceRefusal if only another than `claim` may have it.
  Subnet check_fixed(const network::NetworkConfig& config, const Subnet& address, const Symbol& claim) const;

 private:
  struct Segment {
    int holdings = 0;
    // Each with the claim that it is for, if any.
    std::map<std::pair<IpAddress, Symbol>, int> addresses;
    std::map<Mac, int> macs;
    std::map<int, int> tunnel_keys;
    std::map<Subnet, int> node_subnets;
    std::map<std::pair<Symbol, Subnet>, int> subnets_by_node;
    // The last that was taken: in each subnet, of the nodes' subnets in each family, and of the keys.
    std::map<Subnet, IpAddress> last_address;
    PerFamily<std::optional<Subnet>> last_node_subnet;
    int last_tunnel_key = 0;

    bool is_free(const IpAddress& address, const Symbol& claim) const;
  };

  const Segment& segment_for(const network::SecondaryNetwork& network) const;
  int id_for(const network::SecondaryNetwork& network) const;
  static Subnet node_subnet(const Segment& segment, const network::NetworkConfig& config,
                            const network::ClusterSubnet& range, const Symbol& node);
  static Subnet free_address(const Segment& segment, const network::NetworkConfig& config,
                             const Subnet& subnet);
  static Mac choose_mac(const Segment& segment, const network::PodInterface& interface,
                        const Holding& holding);

  std::map<Symbol, Segment> segments_;
  // By the network's key, with its id.
  std::map<std::pair<std::string, int>, int> networks_;
  std::map<int, int> ids_;
  int last_id_ = 0;
};

}  // namespace ovenbird::cluster
