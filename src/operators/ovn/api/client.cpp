#include "operators/ovn/api/client.hpp"

namespace ovenbird::operators::ovn {

std::optional<CentralLink> CentralLink::find(Pass& pass, const kube::Key& key) {
  const Document central = pass.home()->find(kCentrals, Scope::all, key);
  if (!central) return std::nullopt;
  CentralLink link{.key = key,
                   .target = Owner::of(kCentrals, central).target,
                   .spec = CentralSpec::read(central["spec"]),
                   .status = CentralStatus::read(central["status"])};
  link.is_far = link.target != pass.owner().target;
  const auto address = link.is_far ? &DatabaseStatus::external_address : &DatabaseStatus::internal_address;
  link.northbound = link.status.northbound.*address;
  link.southbound = link.status.southbound.*address;
  const std::string& relay = link.is_far ? link.status.relay_external_address : link.status.relay_address;
  link.relay_or_southbound = relay.empty() ? link.southbound : relay;
  return link;
}

std::string CentralLink::unreachable(bool needs_northbound) const {
  if (!is_far || (spec.southbound.first_node_port && (spec.northbound.first_node_port || !needs_northbound)))
    return {};
  return fmt::format("The OVNCentral {} runs on another cluster; set externallyReachable for its {}",
                     key.str(), needs_northbound ? "northbound and southbound" : "southbound");
}

void CentralLink::report_trouble(Pass& pass, bool needs_northbound, const char* outage_reason) const {
  if (!target_problem.empty()) {
    pass.lacks("TargetClusterUnavailable", target_problem);
  } else if (status.southbound.is_down() || (needs_northbound && status.northbound.is_down())) {
    pass.is_down(outage_reason,
                 fmt::format("The {} database of the OVNCentral {} is down",
                             status.southbound.is_down() ? "Southbound" : "Northbound", key.str()));
  }
}

std::optional<Files> CentralLink::copy_identity(Pass& pass, const std::string& prefix,
                                                const char* write_error) {
  pass.on_error(prefix + "ReadError");
  const kube::Key secret_key{key.name_space, status.client_secret};
  Document secret;
  try {
    secret = pass.clusters().named(target, key.name_space.str())->find(kSecrets, Scope::named, secret_key);
  } catch (const TargetUnavailable& error) {
    secret = pass.child(kSecrets, pass.name(kIdentityCopy));
    if (!secret) throw;
    target_problem = error.what();
  }
  if (!secret) {
    pass.lacks(prefix + "Pending", fmt::format("The Secret {} does not exist", secret_key.str()));
    return std::nullopt;
  }
  Files identity;
  for (const char* file : {"tls.crt", "tls.key", "ca.crt"}) {
    identity[file] = secret.secret(file);
    if (!identity[file].empty()) continue;
    pass.lacks(prefix + "Incomplete", fmt::format("The Secret {} has no key {}", secret_key.str(), file));
    return std::nullopt;
  }
  pass.on_error(prefix + write_error);
  store_secret(pass, pass.name(kIdentityCopy), identity);
  return identity;
}

}  // namespace ovenbird::operators::ovn
