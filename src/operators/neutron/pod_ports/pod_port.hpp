#pragma once

#include "operators/neutron/pod_ports/port_api.hpp"

namespace ovenbird::operators::neutron {

// The Neutron port of one PodInterface.
//
// Neutron cannot be told to make a port only once. So before each request, the PodInterface gets a finalizer
// and a random text that the port will have as its description. If the answer is lost, that text finds the
// port. No other port is ever changed or deleted, however much it looks like one of ours.
class PodPort {
 public:
  PodPort(kube::Client& client, OpenStackClient& cloud, const kube::Store<network::ApiObject>& networks,
          const std::string& name)
      : client_(client), cloud_(cloud), networks_(networks), path_(network::kPodInterfaces.path({}, name)) {}

  // Whether there is anything to do for one that is in this state.
  static bool needs_work(const network::ApiObject& record);

  // Does what can be done now. Returns why the pod has no port, or nothing. That is in the status then too.
  Task<std::string> advance();

 private:
  Task<> work();
  Task<> settle_attempts();
  Task<> create(ResolvedNetwork resolved);
  Task<> bind(ResolvedNetwork resolved);
  Task<> remove(std::string id);
  // Writes `port_` and `attempts_`, with these fields of the status.
  Task<> save(json::object status = {});

  kube::Client& client_;
  OpenStackClient& cloud_;
  const kube::Store<network::ApiObject>& networks_;
  std::string path_;

  // As the API server has it.
  network::ApiObject record_;
  network::PodInterface interface_;
  std::string port_;
  // The descriptions in requests whose outcome is not known.
  std::vector<std::string> attempts_;
  // When Neutron first showed no port for each.
  std::map<std::string, Deadline> missed_at_;
};

}  // namespace ovenbird::operators::neutron
