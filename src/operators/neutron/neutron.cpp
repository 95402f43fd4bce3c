#include "operators/neutron/neutron.hpp"

#include "base/containers.hpp"
#include "operators/kit/autoscaling.hpp"
#include "operators/kit/operator.hpp"
#include "operators/neutron/pod_ports/pod_ports.hpp"
#include "operators/ovn/api/client.hpp"

namespace ovenbird::operators::neutron {
namespace {

// The operator reads plain Secrets, whoever writes them. A store is waited for only where one is named.
bool store_is_ready(Pass& pass, const std::optional<StoreRef>& reference) {
  if (!reference) return true;
  const Resource& kind = reference->is_namespaced ? kStores : kClusterStores;
  if (!pass.is_installed(kind)) {
    return pass.lacks(
        "SecretStoreNotReady",
        fmt::format("The kind {} is missing: install External Secrets, or remove spec.secretStoreRef",
                    kind.kind));
  }
  const Document store = pass.cluster()->find(
      kind, Scope::named, {reference->is_namespaced ? pass.name_space() : "", reference->name});
  return store.is("Ready") ||
         pass.lacks("SecretStoreNotReady", fmt::format("The {} {} {}", kind.kind, reference->name,
                                                       store ? "is not ready" : "does not exist"));
}

std::optional<Credential> user_password(Pass& pass, const ServiceUser& user, const char* variable,
                                        const char* annotation, const char* copy_suffix) {
  return option_password(pass, {variable, user.password, annotation}, copy_suffix,
                         "WaitingForServiceUserCredentials");
}

std::vector<std::string> cache_servers(Pass& pass, const NeutronSpec& spec) {
  if (spec.memcached.empty()) return spec.cache_servers;
  const Document cache =
      pass.is_installed(kMemcacheds) ? pass.referenced(kMemcacheds, spec.memcached) : Document();
  std::vector<std::string> servers = cache["status"]["serverList"].texts();
  if (servers.empty()) servers.push_back(spec.memcached + ":11211");
  return servers;
}

bool resolve_secrets(Neutron& neutron) {
  Pass& pass = neutron.pass;
  const NeutronSpec& spec = neutron.spec;
  pass.step("SecretsReady", "ConfigError");
  if (!store_is_ready(pass, spec.secret_store) || !resolve_database(neutron)) return false;
  const auto service_user = user_password(pass, spec.service_user, "OS_KEYSTONE_AUTHTOKEN__PASSWORD",
                                          "authtoken-hash", "service-password");
  if (!service_user) return false;
  if (spec.nova_user) {
    neutron.nova_user =
        user_password(pass, *spec.nova_user, "OS_NOVA__PASSWORD", "nova-notifier-hash", "nova-password");
    if (!neutron.nova_user) return false;
  }
  const std::optional<Bus> bus = resolve_bus(pass, spec.messaging.value_or(MessagingSpec()));
  if (!bus) return false;
  neutron.service_user = *service_user;
  neutron.bus = *bus;
  neutron.cache_servers = cache_servers(pass, spec);
  return pass.holds("SecretsAvailable", "Every Secret is there");
}

bool resolve_ovn(Neutron& neutron) {
  Pass& pass = neutron.pass;
  pass.step("OVNEndpointsReady", "OVNCentralReadError");
  const std::string& name_space = neutron.spec.central_namespace;
  const kube::Key key{name_space.empty() ? pass.name_space() : name_space, neutron.spec.central};
  if (!pass.home().serves(kCentrals))
    return pass.lacks("OVNCentralNotFound", "The kind OVNCentral is missing: install the OVN operator");
  std::optional<ovn::CentralLink> central = ovn::CentralLink::find(pass, key);
  if (!central)
    return pass.lacks("OVNCentralNotFound", fmt::format("The OVNCentral {} does not exist", key.str()));
  if (const std::string cause = central->unreachable(true); !cause.empty())
    return pass.lacks("OVNEndpointsPending", cause);
  neutron.northbound = central->northbound;
  neutron.southbound = central->southbound;
  if (neutron.northbound.empty() || neutron.southbound.empty() || central->status.client_secret.empty())
    return pass.lacks("OVNEndpointsPending",
                      fmt::format("The OVNCentral {} has not published its addresses", key.str()));

  const std::optional<Files> identity = central->copy_identity(pass, "OVNClientSecret", "MirrorFailed");
  if (!identity) return false;
  neutron.ovn_client_hash = rollout_hash(pass, identity->at("tls.crt") + identity->at("ca.crt"));
  pass.holds("OVNEndpointsResolved", fmt::format("The OVNCentral {} has published its addresses", key.str()));
  central->report_trouble(pass, true, "OVNCentralUnavailable");
  return true;
}

void configure(Neutron& neutron) {
  Pass& pass = neutron.pass;
  pass.step("SecretsReady", "ConfigError");
  std::vector<std::string> replaced;
  const Files files = render_config(neutron, replaced);
  neutron.config_map = store_files(pass, "config", files, {&kDeployments, &kJobs, &kCronJobs});
  pass.holds("SecretsAvailable", "Every Secret is there");
  report_overrides(pass, replaced);
}

void schedule_ovn_sync(const Neutron& neutron) {
  Pass& pass = neutron.pass;
  const char* component = "ovn-db-sync";
  if (!neutron.spec.ovn_sync) {
    pass.remove(kCronJobs, pass.name(component));
    pass.holds("OVNDBSyncNotRequired", "The spec asks for no comparison with OVN");
    return;
  }
  pass.apply(kCronJobs, pass.name(component), component, with_spec(ovn_sync_cron_job(neutron)));
  const Document last = newest_finished(pass.children(kJobs, component));
  if (neutron.spec.ovn_sync->is_suspended) {
    pass.holds("OVNDBSyncSuspended", "spec.ovnDBSync.suspend is set");
  } else if (last.is("Failed")) {
    pass.lacks("OVNDBSyncJobFailed", job_failure(last));
    pass.warn("OVNDBSyncJobFailed", job_failure(last));
  } else {
    pass.holds("OVNDBSyncScheduled", fmt::format("The CronJob {} is scheduled", pass.name(component)));
  }
}

// True when both have rolled out.
bool run_workers(const Neutron& neutron) {
  Pass& pass = neutron.pass;
  pass.step("WorkersReady", "WaitingForWorkers");
  const std::vector<Document> deployments = transformed(kWorkers, [&](const char* component) {
    return pass.apply(kDeployments, pass.name(component), component,
                      with_spec(worker_deployment(neutron, component)));
  });
  return std::ranges::all_of(deployments,
                             [&](const Document& each) {
                               return report_rollout(pass, each, "WorkersReady", "WaitingForWorkers");
                             }) &&
         pass.holds("WorkersReady", "Both workers have all of their pods ready");
}

void reconcile_neutron(Pass& pass, const Settings& settings) {
  NeutronStatus& status = pass.edit_status<NeutronStatus>();
  Neutron neutron{pass, NeutronSpec::read(pass.resource()["spec"]), status, status};
  if (!resolve_secrets(neutron) || !resolve_ovn(neutron)) return;
  configure(neutron);
  // Before the Jobs, which need their way to the database.
  pass.optional_step("NetworkPolicyReady", "NetworkPolicyError",
                     [&] { apply_network_policy(neutron, settings); });
  pass.optional_step("OVNDBSyncReady", "OVNDBSyncError", [&] { schedule_ovn_sync(neutron); });
  if (!provision_database(neutron) || !migrate_schema(neutron)) return;
  const bool api_has_rolled = run_api(neutron);
  if (run_workers(neutron) && api_has_rolled) finish_rolling_update(neutron);
  pass.optional_step("HPAReady", "HPAError", [&] { scale_api(neutron); });
  check_api(pass);
  pass.optional_step("HTTPRouteReady", "HTTPRouteNotAccepted", [&] { route_api(neutron); });

  std::vector<ScalableWorkload> workloads{
      {&kDeployments, pass.name(), kApi, neutron.spec.api.vertical_autoscaling}};
  for (const char* worker : kWorkers)
    workloads.push_back(
        {&kDeployments, pass.name(worker), worker, neutron.spec.workers.vertical_autoscaling});
  autoscale_vertically(pass, workloads);
}

}  // namespace

void run(const OperatorOptions& options, const Settings& settings) {
  const KindDefinition neutron{
      .kind = &kNeutrons,
      .conditions = {"SecretsReady", "OVNEndpointsReady", "NetworkPolicyReady", "OVNDBSyncReady",
                     "DatabaseReady", "DeploymentReady", "WorkersReady", "HPAReady", "NeutronAPIReady",
                     "HTTPRouteReady", "VPAReady"},
      .reconcile = [settings](Pass& pass) { reconcile_neutron(pass, settings); },
      .children = {&kDeployments, &kCronJobs, &kJobs, &kServices, &kConfigMaps, &kSecrets, &kBudgets,
                   &kAutoscalers, &kVerticalAutoscalers, &kube::kNetworkPolicies, &kRoutes, &kSqlGrants,
                   &kSqlUsers, &kSqlDatabases},
      .finalizer = "neutron.openstack.c5c3.io/finalizer",
      .finalize = release_database,
      .prioritised_blocks = {"deployment", "workers.deployment", "jobs"}};
  run_operator("ovenbird-neutron-operator", options, {neutron, agent_behaviour()}, [&](kube::Client& client) {
    return settings.pod_ports_from.name_space.empty()
               ? nullptr
               : std::make_shared<PodPorts>(client, settings.pod_ports_from);
  });
}

}  // namespace ovenbird::operators::neutron
