#pragma once

#include <set>

#include "cluster/networks/address_pools.hpp"
#include "cluster/networks/network_model.hpp"

namespace ovenbird::cluster {

// Answers PodInterfaces, keeps IPAMClaims' addresses, and deletes the PodInterfaces that no agent will.
//
// The PodInterfaces and the claims are the whole record, and are counted before anything is given out.
class Grants {
 public:
  // `leader` is different for each process that leads.
  Grants(NetworkModel& model, Symbol leader);

 private:
  struct PodPresence {
    kube::Key key;
    std::string runtime_uid;
    Symbol node;

    static PodPresence read(JsonValue object, kube::Head& head);
    bool operator==(const PodPresence&) const = default;
  };

  void hold(const kube::Key& key, network::Inputs& in);
  void hold_claim(const kube::Key& key, network::Inputs& in);
  const network::NetworkConfig* network_of_claim(network::Inputs& in, const network::ApiObject& claim) const;
  void answer(const kube::Key& key, network::Inputs& in);
  bool is_abandoned(network::Inputs& in, const network::PodInterface& interface) const;
  // A merge patch, or nothing while it has to wait.
  json::object decide(network::Inputs& in, const network::PodInterface& interface);
  std::vector<Subnet> claimed_addresses(network::Inputs& in, const network::PodInterface& interface,
                                        const network::NetworkConfig& config) const;
  void report_claim(const kube::Key& key, network::Inputs& in);

  NetworkModel& model_;
  Symbol leader_;
  network::Watched<network::ApiObject> claims_;
  network::OnDemand<PodPresence> pods_;
  AddressPools pools_;
  // By PodInterface, from the moment of the decision. And by claim.
  network::Stored<Holding> holdings_, claim_holdings_;
  network::Index<Holding> by_claim_;
  // Those that have their grant.
  network::Index<network::PodInterface> users_of_claim_;
  network::Stored<std::string> claim_problems_;
  // Of the PodInterfaces whose answer has not been written yet.
  std::map<kube::Key, std::string> holder_uids_;
  // By segment, and by the network's name.
  network::Source released_;
  // An earlier leader's answer to one of these may still be on its way. Each is changed first, so that the
  // API server refuses such an answer, and only then is anything given out.
  std::set<kube::Key> unfenced_;
  network::Value<bool> is_fenced_;
};

}  // namespace ovenbird::cluster
