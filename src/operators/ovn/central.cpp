#include "operators/ovn/central.hpp"

#include "base/containers.hpp"
#include "base/text.hpp"
#include "embedded.hpp"
#include "operators/kit/autoscaling.hpp"
#include "operators/kit/config_maps.hpp"
#include "operators/ovn/image.hpp"
#include "operators/ovn/services.hpp"

namespace ovenbird::operators::ovn {
namespace {

const DefaultResources kDaemonResources{"70m", "368Mi", true};

// A member that is being rescheduled keeps its last address, since a node port answers on every node.
std::string external_address(Pass& pass, const Database& database) {
  std::vector<std::string> remotes;
  for (int ordinal = 0; database.spec.first_node_port && ordinal < database.spec.replicas; ++ordinal) {
    const std::int64_t port = *database.spec.first_node_port + ordinal;
    std::string address = remote(PodView::read(pass.child(kPods, database.member(ordinal))).host_ip, port);
    if (address.empty()) address = nth_remote(database.stored.external_address, ordinal);
    if (!address.ends_with(fmt::format(":{}", port))) return {};
    remotes.push_back(std::move(address));
  }
  return join(remotes, ",");
}

// True once clients inside the cluster have addresses to dial.
bool publish_endpoints(Central& central, const std::vector<std::string>& northbound,
                       const std::vector<std::string>& southbound) {
  Pass& pass = central.pass;
  pass.step("EndpointsReady", "EndpointsPending");
  const bool complete = !contains(northbound, "") && !contains(southbound, "");
  pass.holds("EndpointsPublished", "The addresses of both databases are in the status");
  for (const Database* database : central.databases()) {
    const std::string inside = join(database == &central.northbound ? northbound : southbound, ",",
                                    [&](const std::string& each) { return remote(each, database->port); });
    const std::string outside = external_address(pass, *database);
    database->status.internal_address = complete ? inside : "";
    database->status.external_address = complete ? outside : "";
    if (outside.empty() && database->spec.first_node_port)
      pass.lacks("EndpointsPending", fmt::format("A member of {} is on no node yet", database->name));
  }
  if (!complete) pass.lacks("EndpointsPending", "A member's Service has no address yet");
  return complete;
}

Pod daemon_pod(const Pass& pass, const char* component, Container& daemon, const std::string& secret) {
  Pod pod(pass, component);
  pod.add(daemon.mount("run", "/var/run/ovn").mount("tmp", "/tmp").mount("tls", kTlsFolder, true));
  return pod.scratch("run").scratch("tmp").secret("tls", secret).share_processes();
}

void run_northd(Central& central) {
  Pass& pass = central.pass;
  pass.step("NorthdReady", "DeploymentError");
  const DeploymentSpec& block = central.spec.northd;
  const std::string control = "/var/run/ovn/ovn-northd.ctl";
  Container northd(
      "northd", central.image(),
      {"ovn-northd", "-vconsole:info", "-vsyslog:off", "--unixctl=" + control,
       fmt::format("--n-threads={}", central.spec.northd_threads),
       "--ovnnb-db=" + central.status.northbound.internal_address,
       "--ovnsb-db=" + central.status.southbound.internal_address,
       fmt::format("--private-key={}/tls.key", kTlsFolder),
       fmt::format("--certificate={}/tls.crt", kTlsFolder), fmt::format("--ca-cert={}/ca.crt", kTlsFolder)});
  const std::string is_connected =
      "for db in nb sb; do ovs-appctl -T2 -t $0 $db-connection-status | grep -x connected; done";
  northd.resources(block.resources, kDaemonResources).ready_when({"sh", "-ec", is_connected, control});
  if (block.pre_stop_seconds > 0) northd.before_stop({"sleep", std::to_string(*block.pre_stop_seconds)});
  Pod pod = daemon_pod(pass, "northd", northd, pass.name("client"));
  const Document deployment =
      pass.apply(kDeployments, pass.name("northd"), "northd", with_spec(deployment_spec(pass, block, pod)));
  if (report_rollout(pass, deployment, "DeploymentReady", "DeploymentProgressing"))
    central.status.installed_image = central.image().reference;
}

// As for a member, the last addresses stay while no pod is on a node.
std::string relay_external_address(Central& central, std::int64_t node_port) {
  std::vector<std::string> remotes;
  for (const PodView& pod : pods_of(central.pass, kRelay)) {
    if (!pod.is_ending) remotes.push_back(remote(pod.host_ip, node_port));
  }
  std::erase(remotes, "");
  sort_unique(remotes);
  const std::string& before = central.status.relay_external_address;
  return remotes.empty() && before.ends_with(fmt::format(":{}", node_port)) ? before : join(remotes, ",");
}

Pod relay_pod(Central& central) {
  Container relay("relay", central.image(), {fmt::format("{}/run-relay.sh", kCentralPrograms)});
  relay.env("OVN_SB_CONNECTION", central.status.southbound.internal_address)
      .env("INACTIVITY_PROBE_MS", central.spec.southbound.inactivity_probe_ms)
      .port("client", kSouthboundPort)
      .mount("scripts", kCentralPrograms, true)
      .resources(central.spec.relay->deployment.resources, kDaemonResources)
      .ready_when({"ovsdb-client", "--timeout=4", "-vconsole:err", "wait", "unix:/var/run/ovn/ovnsb_db.sock",
                   central.southbound.schema, "connected"});
  const Files script{{"run-relay.sh", kEmbedded.at("run-relay.sh")}};
  return daemon_pod(central.pass, kRelay, relay, central.pass.name(kRelay))
      .config_map("scripts", store_files(central.pass, "relay-scripts", script, {&kDeployments}));
}

void run_relay(Central& central) {
  Pass& pass = central.pass;
  CentralStatus& status = central.status;
  const std::optional<RelaySpec>& block = central.spec.relay;
  const std::string name = pass.name(kRelay);
  if (!block) {
    pass.remove(kDeployments, name);
    pass.remove(kServices, name);
    status.relay_address = status.relay_external_address = "";
    pass.holds("RelayNotRequired", "The spec asks for no relay");
    return;
  }
  Pod pod = relay_pod(central);
  const Listener listener{.name = name,
                          .component = kRelay,
                          .selector = pass.selector(kRelay),
                          .port = kSouthboundPort,
                          .node_port = block->node_port.value_or(0),
                          .published = status.relay_address,
                          .condition = "RelayReady"};
  const std::string address = remote(expose(pass, listener), kSouthboundPort);
  const Document deployment =
      pass.apply(kDeployments, name, kRelay, with_spec(deployment_spec(pass, block->deployment, pod)));
  const bool ready = report_rollout(pass, deployment, "DeploymentReady", "DeploymentProgressing");
  if (address.empty()) pass.lacks("ServicePending", "The relay's Service has no address yet");
  // Every chassis follows these addresses, so they appear only once the relay works, and then stay.
  if (address.empty() || (!ready && listener.published.empty())) return;
  status.relay_address = address;
  const bool is_open = block->node_port && node_port_of(pass.child(kServices, name)) == block->node_port;
  if (is_open || !block->node_port)
    status.relay_external_address = is_open ? relay_external_address(central, *block->node_port) : "";
}

// A member that is evicted for want of resources costs an election.
std::optional<VerticalAutoscaling> with_member_minimum(std::optional<VerticalAutoscaling> block) {
  if (!block) return block;
  for (const auto& [resource, least] : {std::pair("cpu", "70m"), std::pair("memory", "256Mi")}) {
    const json::value* most = block->max_allowed.if_contains(resource);
    if (most == nullptr || read_quantity(*most) >= read_quantity(least))
      block->min_allowed.emplace(resource, least);
  }
  return block;
}

std::vector<ScalableWorkload> scalable_workloads(const Central& central) {
  std::vector<ScalableWorkload> all{
      {&kDeployments, central.pass.name("northd"), "northd", central.spec.northd.vertical_autoscaling}};
  if (const auto& relay = central.spec.relay)
    all.push_back({&kDeployments, central.pass.name(kRelay), kRelay, relay->deployment.vertical_autoscaling});
  for (const Database* each : central.databases())
    all.push_back(
        {&kStatefulSets, each->name, each->component, with_member_minimum(each->spec.vertical_autoscaling)});
  return all;
}

// A database with a member missing still serves, so the pass goes on.
void reconcile_central(Pass& pass, const Settings& settings) {
  Central central(pass, settings);
  if (!reconcile_tls(central)) return;
  pass.step(central.northbound.condition, "StatefulSetError");
  if (!decide_kept_image(pass, settings, central.spec.image,
                         pass.child(kStatefulSets, central.northbound.name), central.status.installed_image,
                         central.status.kept_image, "StatefulSetProgressing")) {
    return;
  }
  const std::vector<std::string> northbound = run_database(central, central.northbound);
  const std::vector<std::string> southbound = run_database(central, central.southbound);
  if (publish_endpoints(central, northbound, southbound)) {
    run_northd(central);
    pass.optional_step("RelayReady", "DeploymentError", [&] { run_relay(central); });
    pass.optional_step("BackupReady", "BackupError", [&] { schedule_backup(central); });
  } else {
    for (const char* condition : {"NorthdReady", "RelayReady", "BackupReady"}) {
      pass.step(condition, {});
      pass.lacks("WaitingForEndpoints", "The databases have no addresses yet");
    }
  }
  autoscale_vertically(pass, scalable_workloads(central));
}

}  // namespace

Central::Central(Pass& in, const Settings& given)
    : pass(in),
      settings(given),
      spec(CentralSpec::read(pass.resource()["spec"])),
      status(pass.edit_status<CentralStatus>()),
      northbound{"nb",
                 "NorthboundReady",
                 "OVN_Northbound",
                 6641,
                 6643,
                 pass.name("nb"),
                 spec.northbound,
                 status.northbound,
                 status.northbound},
      southbound{"sb",
                 "SouthboundReady",
                 "OVN_Southbound",
                 kSouthboundPort,
                 6644,
                 pass.name("sb"),
                 spec.southbound,
                 status.southbound,
                 status.southbound} {}

Image Central::image() const { return ovn_image(spec.image, status.kept_image, settings); }

KindDefinition central_behaviour(const Settings& settings) {
  return {.kind = &kCentrals,
          .conditions = {"TLSReady", "NorthboundReady", "SouthboundReady", "EndpointsReady", "NorthdReady",
                         "RelayReady", "BackupReady", "VPAReady"},
          .reconcile = [settings](Pass& pass) { reconcile_central(pass, settings); },
          .children = {&kStatefulSets, &kDeployments, &kCronJobs, &kJobs, &kCertificates, &kServices,
                       &kConfigMaps, &kSecrets, &kClaims, &kBudgets, &kVerticalAutoscalers},
          .prioritised_blocks = {"northbound", "southbound", "northd.deployment", "jobs"},
          .lasting_claim = "backup"};
}

}  // namespace ovenbird::operators::ovn
