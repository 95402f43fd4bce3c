#include "base/containers.hpp"
#include "embedded.hpp"
#include "operators/kit/autoscaling.hpp"
#include "operators/neutron/neutron.hpp"
#include "operators/ovn/api/chassis.hpp"
#include "operators/ovn/api/client.hpp"

// The kind NeutronMetadataAgent.
namespace ovenbird::operators::neutron {
namespace {

constexpr const char* kAgent = "metadata-agent";
constexpr const char* kAgentIni = "neutron_ovn_metadata_agent.ini";
constexpr const char* kNovaCaFolder = "/etc/nova-metadata-ca";

// One pass over it.
struct Agent {
  Pass& pass;
  const AgentSpec spec;

  // What the first steps find out for the later ones.
  Placement placement;
  bool shares_switch = false;
  std::string southbound;
  std::string client_secret;
  std::vector<Credential> credentials;
  std::string config_map;
};

bool resolve_chassis(Agent& agent) {
  Pass& pass = agent.pass;
  pass.step("ChassisReady", "ChassisReadError");
  if (!pass.home().serves(kChassis) || !pass.home().serves(kCentrals))
    return pass.lacks("ChassisNotFound", "The kind OVNChassis is missing: install the OVN operator");
  const std::string& name = agent.spec.chassis;
  const Document chassis = pass.home()->find(kChassis, Scope::all, {pass.name_space(), name});
  if (!chassis)
    return pass.lacks("ChassisNotFound", fmt::format("There is no OVNChassis {} in this namespace", name));
  if (Owner::of(kChassis, chassis).target != pass.owner().target) {
    return pass.lacks(
        "ChassisOnAnotherCluster",
        fmt::format("The OVNChassis {} runs on another cluster; both need the same targetClusterRef", name));
  }
  const auto spec = ovn::ChassisSpec::read(chassis["spec"]);
  const auto status = ovn::ChassisStatus::read(chassis["status"]);
  agent.placement = {spec.placement.node_selector, spec.placement.tolerations};
  agent.shares_switch = std::ranges::any_of(status.nodes, &ovn::NodeStatus::shares_switch);

  pass.on_error("CentralReadError");
  const auto central = ovn::CentralLink::find(pass, {pass.name_space(), spec.central});
  if (!central)
    return pass.lacks("CentralNotFound",
                      fmt::format("There is no OVNCentral {} in this namespace", spec.central));
  if (const std::string cause = central->unreachable(false); !cause.empty())
    return pass.lacks("CentralNotExternallyReachable", cause);
  agent.southbound = central->southbound;
  if (agent.southbound.empty() || central->status.client_secret.empty())
    return pass.lacks("CentralNotReady",
                      fmt::format("The OVNCentral {} has not published its addresses", spec.central));
  agent.client_secret =
      status.client_secret.empty() && !central->is_far ? central->status.client_secret : status.client_secret;
  // The pod template depends on whether the chassis's nodes share their switch.
  if (!chassis.condition("NodesReady") || agent.client_secret.empty())
    return pass.lacks("ChassisNotReady", fmt::format("The OVNChassis {} has not listed its nodes yet", name));
  pass.holds("ChassisResolved", fmt::format("The agents run on the nodes of the OVNChassis {}", name));
  central->report_trouble(pass, false, "CentralUnavailable");
  return true;
}

Files agent_config(const Agent& agent, std::vector<std::string>& replaced) {
  Files files;
  Ini ini;
  add_common_options(agent.spec, ini, files);
  ini.set("DEFAULT", {{"metadata_workers", std::to_string(agent.spec.workers)}});
  if (const auto& nova = agent.spec.nova) {
    ini.set("DEFAULT", {{"nova_metadata_host", nova->host},
                        {"nova_metadata_port", std::to_string(nova->port)},
                        {"nova_metadata_protocol", nova->uses_tls ? "https" : ""},
                        {"auth_ca_cert", nova->authority ? fmt::format("{}/ca.crt", kNovaCaFolder) : ""}});
  }
  ini.reserve("DEFAULT", {"metadata_proxy_shared_secret"});
  ini.set("agent", {{"root_helper", "env"}});
  ini.set("ovs", {{"ovsdb_connection", "unix:/run/openvswitch/db.sock"}});
  ini.reserve("ovs", {"ovsdb_connection"});
  add_ovn_connection(ini, "sb", agent.southbound);
  replaced = ini.override_with(agent.spec.extra_config);
  files[kAgentIni] = ini.str();
  return files;
}

bool configure_agent(Agent& agent) {
  Pass& pass = agent.pass;
  pass.step("SecretsReady", "ConfigError");
  const NovaMetadataSpec nova = agent.spec.nova.value_or(NovaMetadataSpec());
  if (nova.shared_secret) {
    const auto shared = option_password(
        pass, {"OS_DEFAULT__METADATA_PROXY_SHARED_SECRET", *nova.shared_secret, "metadata-secret-hash"},
        "metadata-password", "WaitingForNovaSharedSecret");
    if (!shared) return false;
    agent.credentials.push_back(*shared);
  }
  if (nova.authority && !read_secret(pass, *nova.authority, "WaitingForNovaMetadataCA")) return false;
  if (agent.spec.messaging) {
    const std::optional<Bus> bus = resolve_bus(pass, *agent.spec.messaging);
    if (!bus) return false;
    agent.credentials.push_back(bus->url);
  } else {
    pass.remove(kSecrets, pass.name("transport-url"));
  }
  std::vector<std::string> replaced;
  agent.config_map = store_files(pass, "config", agent_config(agent, replaced), {&kDaemonSets});
  pass.holds("SecretsAvailable", "Every Secret is there");
  report_overrides(pass, replaced);
  return true;
}

Container agent_container(const Agent& agent) {
  std::vector<std::string> command{"neutron-ovn-metadata-agent", "--config-file",
                                   fmt::format("{}/{}", kConfigFolder, kAgentIni)};
  if (agent.shares_switch)
    command.insert(command.begin(), {"python3", "-c", kEmbedded.at("shared_switch_agent.py")});
  std::vector<std::string> probe{"sh", "-c", kEmbedded.at("agent-is-ready.sh"), "agent-is-ready",
                                 fmt::format("{}/metadata_proxy", kStateFolder)};
  for (const int port : ports_of(agent.southbound, 0)) probe.push_back(std::to_string(port));
  return Container(kAgent, agent.spec.image, command)
      .privileged(0)
      .env("LC_ALL", "C.UTF-8")
      .ready_when(probe)
      .mount("config", kConfigFolder, true)
      .mount("state", kStateFolder)
      .mount("tmp", "/tmp")
      .mount_shared("run-netns", "/run/netns");
}

Pod agent_pod(const Agent& agent) {
  Container gate("wait-for-chassis", agent.spec.image, {"sh", "-c", kEmbedded.at("wait-for-chassis.sh")});
  gate.env("OVN_SB_CONNECTION", agent.southbound);
  if (agent.shares_switch) gate.as_root({"DAC_OVERRIDE"});  // The host's own switch may belong to any user.
  Container server = agent_container(agent);
  for (Container* each : {&gate, &server}) {
    each->mount("run-openvswitch", "/run/openvswitch")
        .mount("ovn-tls", kOvnTlsFolder, true)
        .resources(agent.spec.resources, {"230m", "2Gi", true});
  }

  Pod pod(agent.pass, kAgent);
  // Readable by all, since a pod on the host's network has no fsGroup.
  pod.on_host_network()
      .host_folder("run-openvswitch", "/run/openvswitch")
      .host_folder("run-netns", "/run/netns")
      .volume("ovn-tls", "secret", {{"secretName", agent.client_secret}, {"defaultMode", 0444}})
      .config_map("config", agent.config_map)
      .scratch("state")
      .scratch("tmp");
  for (const Credential& credential : agent.credentials) credential.give_to(server, pod);
  mount_broker_authority(agent.spec, server, pod);
  if (agent.spec.nova && agent.spec.nova->authority) {
    server.mount("nova-metadata-ca", kNovaCaFolder, true);
    pod.volume("nova-metadata-ca", "secret", authority_source(*agent.spec.nova->authority));
  }
  // It has no handler for SIGTERM, and someone has to reap its proxies.
  return pod.place(agent.pass, agent.placement).share_processes().add_init(gate).add(server);
}

void reconcile_agent(Pass& pass) {
  Agent agent{pass, AgentSpec::read(pass.resource()["spec"])};
  DaemonStatus& status = pass.edit_status<DaemonStatus>();
  if (!resolve_chassis(agent) || !configure_agent(agent)) return;
  pass.step("DaemonSetReady", "DaemonSetError");
  const Pod pod = agent_pod(agent);
  run_daemon_set(pass, kAgent, with_spec({{"selector", pod.selector()}, {"template", pod.pod_template()}}),
                 status);
  autoscale_vertically(pass, {{&kDaemonSets, pass.name(kAgent), kAgent, agent.spec.vertical_autoscaling}});
}

// CobaltCore's ControlPlane copies Nova's shared secret to an agent's target, and leaves it to the last agent
// that uses the copy to delete it.
void reap_secret_mirrors(Pass& pass) {
  if (pass.owner().target.empty()) return;
  std::vector<std::string> in_use;
  for (const Document& other : pass.home()->all(kAgents)) {
    const auto nova = AgentSpec::read(other["spec"]).nova;
    if (!other.is_ending() && other.name_space() == pass.name_space() &&
        Owner::of(kAgents, other).target == pass.owner().target && nova && nova->shared_secret) {
      in_use.push_back(nova->shared_secret->name);
    }
  }
  const char* mirrors = "neutron.openstack.c5c3.io/metadata-shared-secret-mirror=true";
  for (const Document& mirror : pass.cluster()->labelled(kSecrets, pass.name_space(), mirrors)) {
    if (contains(in_use, mirror.name())) continue;
    pass.plan({Write::Verb::remove, &kSecrets, mirror.name(), {}, mirror});
    pass.inform("MetadataSharedSecretMirrorReaped",
                fmt::format("No agent uses the Secret {} any more", mirror.name()));
  }
}

}  // namespace

KindDefinition agent_behaviour() {
  return {.kind = &kAgents,
          .conditions = {"ChassisReady", "SecretsReady", "DaemonSetReady", "VPAReady"},
          .reconcile = reconcile_agent,
          .children = {&kDaemonSets, &kConfigMaps, &kSecrets, &kVerticalAutoscalers},
          .finalize = reap_secret_mirrors};
}

}  // namespace ovenbird::operators::neutron
