#include "operators/ovn/central.hpp"

#include "base/containers.hpp"
#include "base/text.hpp"
#include "operators/ovn/services.hpp"

namespace ovenbird::operators::ovn {
namespace {

constexpr int kRelayNodePort = 30661;
const DefaultResources kDaemonResources{"70m", "368Mi", true};

std::string internal_address(Pass& pass, const Database& database) {
  return find_text(pass.status(), {database.field, "internalDbAddress"});
}

// A member that is being rescheduled keeps its last address, since a node port answers on every node.
std::string external_address(Pass& pass, const Database& database) {
  const Document spec = pass.spec()[database.field];
  std::vector<std::string> remotes;
  for (int ordinal = 0; spec["externallyReachable"].flag() && ordinal < database.replicas(pass); ++ordinal) {
    const Document pod = pass.child(kPods, database.member(pass, ordinal));
    const std::int64_t port = spec["nodePortBase"].number(database.first_node_port) + ordinal;
    std::string address = remote(pod["status"]["hostIP"].text(), port);
    if (address.empty())
      address = nth_remote(find_text(pass.status(), {database.field, "dbAddress"}), ordinal);
    if (!address.ends_with(fmt::format(":{}", port))) return {};
    remotes.push_back(std::move(address));
  }
  return join(remotes, ",");
}

// True once clients inside the cluster have addresses to dial.
bool publish_endpoints(Pass& pass, const std::vector<std::string>& northbound,
                       const std::vector<std::string>& southbound) {
  pass.step("EndpointsReady", "EndpointsPending");
  const bool complete = !contains(northbound, "") && !contains(southbound, "");
  pass.holds("EndpointsPublished", "The addresses of both databases are in the status");
  for (const auto& [database, addresses] :
       {std::pair(kNorthbound, northbound), std::pair(kSouthbound, southbound)}) {
    const int port = database.port;
    const std::string inside =
        join(addresses, ",", [&](const std::string& each) { return remote(each, port); });
    const std::string outside = external_address(pass, database);
    json::object& status = object_at(pass.status(), database.field);
    set_text(status, "internalDbAddress", complete ? inside : "");
    set_text(status, "dbAddress", complete ? outside : "");
    if (outside.empty() && pass.spec()[database.field]["externallyReachable"].flag())
      pass.lacks("EndpointsPending",
                 fmt::format("A member of {} is on no node yet", pass.name(database.component)));
  }
  if (!complete) pass.lacks("EndpointsPending", "A member's Service has no address yet");
  return complete;
}

// The daemons end by raising SIGTERM again, which does nothing to a process 1.
Pod daemon_pod(const Pass& pass, const char* component, Container& daemon, const std::string& secret) {
  Pod pod(pass, component);
  pod.add(daemon.mount("run", "/var/run/ovn").mount("tmp", "/tmp").mount("tls", kTlsFolder, true));
  pod.scratch("run").scratch("tmp").secret("tls", secret).spec["shareProcessNamespace"] = true;
  return pod;
}

void run_northd(Pass& pass, const Image& image) {
  pass.step("NorthdReady", "DeploymentError");
  const Document block = pass.spec()["northd"]["deployment"];
  const std::string control = "/var/run/ovn/ovn-northd.ctl";
  Container northd(
      "northd", image,
      {"ovn-northd", "-vconsole:info", "-vsyslog:off", "--unixctl=" + control,
       fmt::format("--n-threads={}", pass.spec()["northd"]["threads"].number(1)),
       "--ovnnb-db=" + internal_address(pass, kNorthbound),
       "--ovnsb-db=" + internal_address(pass, kSouthbound),
       fmt::format("--private-key={}/tls.key", kTlsFolder),
       fmt::format("--certificate={}/tls.crt", kTlsFolder), fmt::format("--ca-cert={}/ca.crt", kTlsFolder)});
  const std::string is_connected =
      "for db in nb sb; do ovs-appctl -T2 -t $0 $db-connection-status | grep -x connected; done";
  northd.resources(block["resources"], kDaemonResources).ready_when({"sh", "-ec", is_connected, control});
  if (const std::int64_t pause = block["preStopSleepSeconds"].number(); pause > 0)
    northd.before_stop({"sleep", std::to_string(pause)});
  Pod pod = daemon_pod(pass, "northd", northd, pass.name("client"));
  const Document deployment =
      pass.apply(kDeployments, pass.name("northd"), "northd", with_spec(deployment_spec(pass, block, pod)));
  if (report_rollout(pass, deployment, "DeploymentReady", "DeploymentProgressing"))
    pass.status()["installedImage"] = image.reference;
}

std::string relay_external_address(Pass& pass, std::int64_t node_port) {
  std::vector<std::string> remotes;
  for (const Document& pod : pass.children(kPods, kRelay)) {
    if (node_port != 0 && !pod.is_ending())
      remotes.push_back(remote(pod["status"]["hostIP"].text(), node_port));
  }
  std::erase(remotes, "");
  sort_unique(remotes);
  return join(remotes, ",");
}

void run_relay(Pass& pass, const Image& image) {
  pass.step("RelayReady", "DeploymentError");
  const Document block = pass.spec()["relay"];
  const std::string name = pass.name(kRelay);
  if (!block) {
    pass.remove(kDeployments, name);
    pass.remove(kServices, name);
    pass.status().erase("relayAddress");
    pass.status().erase("relayDbAddress");
    pass.holds("RelayNotRequired", "The spec asks for no relay");
    return;
  }
  Container relay("relay", image, {fmt::format("{}/run-relay.sh", kCentralScripts)});
  relay.env("OVN_SB_CONNECTION", internal_address(pass, kSouthbound))
      .env("INACTIVITY_PROBE_MS", pass.spec()["southbound"]["inactivityProbeMs"].number(60000))
      .port("client", kSouthbound.port)
      .mount("scripts", kCentralScripts, true)
      .resources(block["resources"], kDaemonResources)
      .ready_when({"ovsdb-client", "--timeout=4", "-vconsole:err", "wait", "unix:/var/run/ovn/ovnsb_db.sock",
                   kSouthbound.schema, "connected"});
  Pod pod = daemon_pod(pass, kRelay, relay, name);
  pod.config_map("scripts", pass.name("central-scripts"));

  const Listener listener{
      .name = name,
      .component = kRelay,
      .selector = pass.selector(kRelay),
      .port = kSouthbound.port,
      .node_port = block["externallyReachable"].flag() ? block["nodePort"].number(kRelayNodePort) : 0,
      .published = find_text(pass.status(), {"relayAddress"}),
      .condition = "RelayReady"};
  const std::string address = remote(expose(pass, listener), kSouthbound.port);
  const Document deployment =
      pass.apply(kDeployments, name, kRelay, with_spec(deployment_spec(pass, block, pod)));
  const bool ready = report_rollout(pass, deployment, "DeploymentReady", "DeploymentProgressing");
  if (address.empty()) pass.lacks("ServicePending", "The relay's Service has no address yet");
  // Every chassis follows this address, so it appears only once the relay works, and then stays.
  if (!address.empty() && (ready || !listener.published.empty())) pass.status()["relayAddress"] = address;
  set_text(pass.status(), "relayDbAddress", relay_external_address(pass, listener.node_port));
}

// A database with a member missing still serves, so the pass goes on.
void reconcile_central(Pass& pass, const Settings& settings) {
  if (!reconcile_tls(pass, settings)) return;
  const Image image = ovn_image(pass.resource(), settings);
  const std::vector<std::string> northbound = run_database(pass, kNorthbound, image);
  const std::vector<std::string> southbound = run_database(pass, kSouthbound, image);
  if (publish_endpoints(pass, northbound, southbound)) {
    run_northd(pass, image);
    run_relay(pass, image);
    schedule_backup(pass, settings, image);
  } else {
    for (const char* condition : {"NorthdReady", "RelayReady", "BackupReady"}) {
      pass.step(condition, {});
      pass.lacks("WaitingForEndpoints", "The databases have no addresses yet");
    }
  }
  const Document spec = pass.spec();
  report_vertical_autoscaling(
      pass, {spec["northbound"], spec["southbound"], spec["northd"]["deployment"], spec["relay"]});
}

}  // namespace

KindDefinition central_behaviour(const Settings& settings) {
  return {.kind = &kCentrals,
          .conditions = {"TLSReady", "NorthboundReady", "SouthboundReady", "EndpointsReady", "NorthdReady",
                         "RelayReady", "BackupReady", "VPAReady"},
          .reconcile = [settings](Pass& pass) { reconcile_central(pass, settings); }};
}

}  // namespace ovenbird::operators::ovn
