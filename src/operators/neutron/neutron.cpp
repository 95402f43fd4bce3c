#include "operators/neutron/neutron.hpp"

#include "operators/controller.hpp"

namespace ovenbird::operators::neutron {
namespace {

// The operator reads plain Secrets, whoever writes them. A store is waited for only where one is named.
bool store_is_ready(Pass& pass) {
  const Document reference = pass.spec()["secretStoreRef"];
  if (!reference) return true;
  const bool is_local = reference["kind"].text() == kStores.kind;
  const Resource& kind = is_local ? kStores : kClusterStores;
  if (!pass.is_installed(kind)) {
    return pass.lacks(
        "SecretStoreNotReady",
        fmt::format("The kind {} is missing: install External Secrets, or remove spec.secretStoreRef",
                    kind.kind));
  }
  const std::string name = reference["name"].text();
  const Document store =
      pass.cluster().find(kind, Scope::named, {is_local ? pass.resource().name_space() : "", name});
  return store.is("Ready") ||
         pass.lacks("SecretStoreNotReady",
                    fmt::format("The {} {} {}", kind.kind, name, store ? "is not ready" : "does not exist"));
}

std::optional<Credential> user_password(Pass& pass, const Document& block, const char* variable,
                                        const char* annotation, const char* copy_suffix) {
  const Document reference = block["serviceUser"]["secretRef"];
  return option_password(pass,
                         {variable, reference["name"].text(), reference["key"].text("password"), annotation},
                         copy_suffix, "WaitingForServiceUserCredentials");
}

std::vector<std::string> cache_servers(Pass& pass) {
  const std::string name = pass.spec()["cache"]["clusterRef"]["name"].text();
  Document listed = pass.spec()["cache"]["servers"];
  if (!name.empty() && pass.is_installed(kMemcacheds))
    listed = pass.referenced(kMemcacheds, name)["status"]["serverList"];
  std::vector<std::string> servers = listed.texts();
  if (servers.empty()) servers.push_back(name + ":11211");
  return servers;
}

bool resolve_secrets(Pass& pass, Inputs& inputs) {
  pass.step("SecretsReady", "ConfigError");
  if (!targets_this_cluster(pass) || !store_is_ready(pass) || !resolve_database(pass, inputs)) return false;
  const auto service_user = user_password(pass, pass.spec(), "OS_KEYSTONE_AUTHTOKEN__PASSWORD",
                                          "authtoken-hash", "service-password");
  if (!service_user) return false;
  if (const Document nova = pass.spec()["nova"]) {
    inputs.nova_user = user_password(pass, nova, "OS_NOVA__PASSWORD", "nova-notifier-hash", "nova-password");
    if (!inputs.nova_user) return false;
  }
  const std::optional<Bus> bus = resolve_bus(pass);
  if (!bus) return false;
  inputs.service_user = *service_user;
  inputs.bus = *bus;
  inputs.cache_servers = cache_servers(pass);
  return pass.holds("SecretsAvailable", "Every Secret is there");
}

bool resolve_ovn(Pass& pass, Inputs& inputs) {
  pass.step("OVNEndpointsReady", "OVNCentralReadError");
  const Document reference = pass.spec()["ovn"]["centralRef"];
  const kube::Key key{reference["namespace"].text(pass.resource().name_space()), reference["name"].text()};
  if (!pass.is_installed(kCentrals))
    return pass.lacks("OVNCentralNotFound", "The kind OVNCentral is missing: install the OVN operator");
  const Document central = pass.cluster().find(kCentrals, Scope::all, key);
  if (!central)
    return pass.lacks("OVNCentralNotFound", fmt::format("The OVNCentral {} does not exist", key.str()));
  inputs.northbound = central["status"]["northbound"]["internalDbAddress"].text();
  inputs.southbound = central["status"]["southbound"]["internalDbAddress"].text();
  const kube::Key secret_key{key.name_space, central["status"]["clientSecretName"].text()};
  if (inputs.northbound.empty() || inputs.southbound.empty() || secret_key.name.empty())
    return pass.lacks("OVNEndpointsPending",
                      fmt::format("The OVNCentral {} has not published its addresses", key.str()));

  pass.on_error("OVNClientSecretReadError");
  const Document secret = pass.cluster().find(kSecrets, Scope::named, secret_key);
  if (!secret)
    return pass.lacks("OVNClientSecretPending",
                      fmt::format("The Secret {} does not exist", secret_key.str()));
  std::map<std::string, std::string> identity;
  for (const char* file : {"tls.crt", "tls.key", "ca.crt"}) {
    identity[file] = secret.secret(file);
    if (identity[file].empty())
      return pass.lacks("OVNClientSecretIncomplete",
                        fmt::format("The Secret {} has no key {}", secret_key.str(), file));
  }
  pass.on_error("OVNClientSecretMirrorFailed");
  derive_secret(pass, pass.name("ovn-client"), identity);
  inputs.ovn_client_hash = rollout_hash(pass, identity["tls.crt"] + identity["ca.crt"]);
  return pass.holds("OVNEndpointsResolved",
                    fmt::format("The OVNCentral {} has published its addresses", key.str()));
}

void configure(Pass& pass, Inputs& inputs) {
  pass.step("SecretsReady", "ConfigError");
  std::vector<std::string> replaced;
  const Files files = render_config(pass.spec(), inputs, replaced);
  inputs.config_map = store_config(pass, files, {&kDeployments, &kJobs, &kCronJobs});
  pass.holds("SecretsAvailable", "Every Secret is there");
  report_overrides(pass, replaced);
}

void schedule_ovn_sync(Pass& pass, const Inputs& inputs) {
  pass.step("OVNDBSyncReady", "OVNDBSyncError");
  const char* component = "ovn-db-sync";
  const Document block = pass.spec()["ovnDBSync"];
  if (!block) {
    pass.remove(kCronJobs, pass.name(component));
    pass.holds("OVNDBSyncNotRequired", "The spec asks for no comparison with OVN");
    return;
  }
  pass.apply(kCronJobs, pass.name(component), component, with_spec(ovn_sync_cron_job(pass, inputs)));
  const Document last = newest_finished(pass.children(kJobs, component));
  if (block["suspend"].flag()) {
    pass.holds("OVNDBSyncSuspended", "spec.ovnDBSync.suspend is set");
  } else if (last.is("Failed")) {
    pass.lacks("OVNDBSyncJobFailed", job_failure(last));
    pass.warn("OVNDBSyncJobFailed", job_failure(last));
  } else {
    pass.holds("OVNDBSyncScheduled", fmt::format("The CronJob {} is scheduled", pass.name(component)));
  }
}

// True when both have rolled out.
bool run_workers(Pass& pass, const Inputs& inputs) {
  pass.step("WorkersReady", "WaitingForWorkers");
  const std::vector<Document> deployments = transformed(kWorkers, [&](const char* component) {
    return pass.apply(kDeployments, pass.name(component), component,
                      with_spec(worker_deployment(pass, inputs, component)));
  });
  return std::ranges::all_of(deployments,
                             [&](const Document& each) {
                               return report_rollout(pass, each, "WorkersReady", "WaitingForWorkers");
                             }) &&
         pass.holds("WorkersReady", "Both workers have all of their pods ready");
}

void reconcile_neutron(Pass& pass, const Settings& settings) {
  Inputs inputs{.image = Image::from(pass.spec()["image"])};
  if (!resolve_secrets(pass, inputs) || !resolve_ovn(pass, inputs)) return;
  configure(pass, inputs);
  apply_network_policy(pass, inputs, settings);  // Before the Jobs, which need their way to the database.
  schedule_ovn_sync(pass, inputs);
  if (!provision_database(pass) || !migrate_schema(pass, inputs)) return;
  const bool api_has_rolled = run_api(pass, inputs);
  if (run_workers(pass, inputs) && api_has_rolled) finish_rolling_update(pass);
  scale_api(pass);
  check_api(pass);
  route_api(pass);
  report_vertical_autoscaling(pass, {pass.spec()["deployment"], pass.spec()["workers"]["deployment"]});
}

}  // namespace

void run(const kube::LeaderOptions& options, const Settings& settings) {
  KindDefinition neutron{.kind = &kNeutrons,
                         .conditions = {"SecretsReady", "OVNEndpointsReady", "NetworkPolicyReady",
                                        "OVNDBSyncReady", "DatabaseReady", "DeploymentReady", "WorkersReady",
                                        "HPAReady", "NeutronAPIReady", "HTTPRouteReady", "VPAReady"},
                         .independent = {"NetworkPolicyReady", "HPAReady", "HTTPRouteReady"},
                         .reconcile = [settings](Pass& pass) { reconcile_neutron(pass, settings); },
                         .finalizer = "neutron.openstack.c5c3.io/finalizer",
                         .finalize = release_database};
  run_operator("ovenbird-neutron-operator", options, {std::move(neutron), agent_behaviour()});
}

}  // namespace ovenbird::operators::neutron
