#pragma once

#include <set>

#include "kube/inquiries.hpp"
#include "operators/neutron/pod_ports/openstack_client.hpp"

namespace ovenbird::operators::neutron {

// Keeps a Neutron port for each PodInterface on a NeutronNetwork, says in each NeutronNetwork's status whether it is
// usable, and tells `ovenbird trace` about ports. Make it only once this process leads.
class PodPorts {
 public:
  PodPorts(kube::Client& client, kube::Key neutron);

 private:
  // One task for each object that has something to do.
  Task<> serve(std::string name);
  Task<> check(kube::Key key);
  Task<bool> report(network::ApiObject neutron_network);
  // Waits until fewer than the most that may are at work, and counts the caller among them.
  Task<> begin_work();
  void end_work();

  kube::Client& client_;
  OpenStackClient cloud_;
  kube::Store<network::ApiObject> networks_, interfaces_;
  kube::Watch networks_watch_, interfaces_watch_;
  kube::InquiryWatch inquiries_;
  std::set<std::string> served_;
  std::set<kube::Key> checked_;
  int at_work_ = 0;
  Signal changed_;
};

}  // namespace ovenbird::operators::neutron
