#pragma once

#include <set>

#include "kube/inquiries.hpp"
#include "operators/neutron/pod_ports/openstack_client.hpp"
#include "operators/neutron/pod_ports/work_slots.hpp"

namespace ovenbird::operators::neutron {

// Keeps a Neutron port for each PodInterface on a NeutronNetwork, says in each NeutronNetwork's status
// whether it is usable, and tells `ovenbird trace` about ports. Make it only once this process leads.
class PodPorts {
 public:
  PodPorts(kube::Client& client, kube::Key neutron);

 private:
  // One task for each object that has something to do.
  Task<> serve(std::string name);
  Task<> check(kube::Key key);
  Task<bool> report(network::ApiObject neutron_network);
  // Finds the ports that someone has deleted from under their pods.
  Task<> review();
  Task<> review_ports();

  kube::Client& client_;
  OpenStackClient cloud_;
  kube::Store<network::ApiObject> networks_, interfaces_;
  kube::Watch networks_watch_, interfaces_watch_;
  kube::InquiryWatch inquiries_;
  std::set<std::string> served_;
  std::set<kube::Key> checked_;
  WorkSlots port_slots_, check_slots_;
  Signal changed_;
};

}  // namespace ovenbird::operators::neutron
