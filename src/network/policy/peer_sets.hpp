#pragma once

#include "network/model/cluster_pods.hpp"
#include "network/policy/node_peers.hpp"
#include "network/policy/port_numbers.hpp"

namespace ovenbird::network {

// The pods that a rule names as its peers.
struct PeerQuery {
  PodSelection selection;
  // When set, only pods that have such a port, in one address set for each number that it stands for.
  std::optional<PortName> port;
  // When set, only these of their addresses. Merged.
  std::optional<std::vector<Subnet>> within;
  // The key of a secondary network, for their addresses there.
  Symbol network;

  // A long one is cut short, and ends in a hash.
  std::string str() const;
  // What the names of its address sets begin with.
  std::string set_stem() const;
  auto operator<=>(const PeerQuery&) const = default;
};

// Those that rules on a network are written for. Any secondary one may have both.
inline std::vector<Family> families_on(const AddressPlan& plan, const Symbol& network) {
  return network.empty() ? plan.families() : std::vector{Family::v4, Family::v6};
}

// The number is 0 for a query without a port.
std::string address_set(const std::string& stem, Family family, std::uint16_t number = 0);

// The address sets that this node's ACLs name. Equal queries share theirs. Each pod owns its addresses in
// them, so a pod's change costs the same however large they are.
class PeerSets {
 public:
  PeerSets(Model& model, const ClusterPods& pods, const NodePeers& nodes);

  // The query's sets exist for as long as some owner calls this. Returns the numbers of its named port.
  std::vector<std::uint16_t> use(Inputs& in, const PeerQuery& query);

 private:
  struct Set {
    PeerQuery query;
    // Deriving these again for each pod would be most of its cost. The rows are for a query without a port.
    Symbol text;
    std::string stem;
    PerFamily<ovsdb::RowId> rows;

    const PodSelection& selection() const { return query.selection; }
    ovsdb::RowId row(Family family, std::uint16_t number = 0) const;
    bool operator==(const Set&) const = default;
  };
  // The text of a query with a named port, and a number that the name has in one pod.
  using NamedPorts = std::set<std::pair<Symbol, std::uint16_t>>;

  void add_pod(const SelectedPod& pod, Inputs& in, ovsdb::Rows& rows, NamedPorts& ports) const;
  std::vector<IpAddress> addresses_on(Inputs& in, const SelectedPod& pod, const Symbol& network) const;
  std::vector<std::uint16_t> numbers(Inputs& in, const Set& set) const;

  const InterfaceTables& interfaces_;
  // Each is keyed by the query's text, except `named_ports_`, which is by pod.
  Topics<kube::Key> users_;
  Stored<Set> sets_;
  SelectorIndex<Set> sets_by_pod_;
  Stored<NamedPorts> named_ports_;
  std::map<Symbol, PortNumbers> numbers_;
  Source numbers_source_;
};

}  // namespace ovenbird::network
