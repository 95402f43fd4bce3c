#include <fmt/core.h>

#include "embedded.hpp"
#include "operators/neutron/neutron.hpp"

// The kind NeutronMetadataAgent.
namespace ovenbird::operators::neutron {
namespace {

constexpr const char* kAgent = "metadata-agent";
constexpr const char* kAgentIni = "neutron_ovn_metadata_agent.ini";
constexpr const char* kNovaCaFolder = "/etc/nova-metadata-ca";

struct AgentInputs {
  Document chassis;
  std::string southbound;
  std::string client_secret;
  std::vector<Credential> credentials;
  std::string config_map;
};

bool resolve_chassis(Pass& pass, AgentInputs& inputs) {
  pass.step("ChassisReady", "ChassisReadError");
  if (!targets_this_cluster(pass)) return false;
  if (!pass.is_installed(kChassis) || !pass.is_installed(kCentrals))
    return pass.lacks("ChassisNotFound", "The kind OVNChassis is missing: install the OVN operator");
  const std::string name_space = pass.resource().name_space();
  const std::string name = pass.spec()["chassisRef"]["name"].text();
  inputs.chassis = pass.cluster().find(kChassis, Scope::all, {name_space, name});
  if (!inputs.chassis)
    return pass.lacks("ChassisNotFound", fmt::format("There is no OVNChassis {} in this namespace", name));
  if (inputs.chassis["spec"]["targetClusterRef"])
    return pass.lacks("ChassisOnAnotherCluster",
                      fmt::format("The OVNChassis {} is meant for another cluster", name));

  pass.on_error("CentralReadError");
  const std::string central_name = inputs.chassis["spec"]["centralRef"]["name"].text();
  const Document central = pass.cluster().find(kCentrals, Scope::all, {name_space, central_name});
  if (!central)
    return pass.lacks("CentralNotFound",
                      fmt::format("There is no OVNCentral {} in this namespace", central_name));
  inputs.southbound = central["status"]["southbound"]["internalDbAddress"].text();
  inputs.client_secret =
      inputs.chassis["status"]["clientSecretName"].text(central["status"]["clientSecretName"].text());
  if (inputs.southbound.empty() || inputs.client_secret.empty())
    return pass.lacks("CentralNotReady",
                      fmt::format("The OVNCentral {} has not published its addresses", central_name));
  // The pod template depends on whether the chassis's nodes share their switch.
  if (!inputs.chassis.condition("NodesReady"))
    return pass.lacks("ChassisNotReady", fmt::format("The OVNChassis {} has not listed its nodes yet", name));
  return pass.holds("ChassisResolved", fmt::format("The agents run on the nodes of the OVNChassis {}", name));
}

Files agent_config(const Document& spec, const AgentInputs& inputs, std::vector<std::string>& replaced) {
  const Document nova = spec["novaMetadata"];
  Files files;
  Ini ini;
  add_common_options(spec, ini, files);
  ini.set("DEFAULT",
          {{"metadata_workers", std::to_string(spec["metadataWorkers"].number(4))},
           {"nova_metadata_host", nova["host"].text()},
           {"nova_metadata_port", nova ? std::to_string(nova["port"].number(8775)) : ""},
           {"nova_metadata_protocol", nova["protocol"].text() == "https" ? "https" : ""},
           {"auth_ca_cert", nova["caBundleSecretRef"] ? fmt::format("{}/ca.crt", kNovaCaFolder) : ""}});
  ini.reserve("DEFAULT", {"metadata_proxy_shared_secret"});
  ini.set("agent", {{"root_helper", "env"}});
  ini.set("ovs", {{"ovsdb_connection", "unix:/run/openvswitch/db.sock"}});
  ini.reserve("ovs", {"ovsdb_connection"});
  add_ovn_connection(ini, "sb", inputs.southbound);
  replaced = ini.override_with(spec["extraConfig"]);
  files[kAgentIni] = ini.str();
  return files;
}

bool configure_agent(Pass& pass, AgentInputs& inputs) {
  pass.step("SecretsReady", "ConfigError");
  const Document nova = pass.spec()["novaMetadata"];
  if (const Document reference = nova["sharedSecretRef"]) {
    const auto shared = option_password(pass,
                                        {"OS_DEFAULT__METADATA_PROXY_SHARED_SECRET", reference["name"].text(),
                                         reference["key"].text("shared_secret"), "metadata-secret-hash"},
                                        "metadata-password", "WaitingForNovaSharedSecret");
    if (!shared) return false;
    inputs.credentials.push_back(*shared);
  }
  if (const Document authority = nova["caBundleSecretRef"];
      authority && !read_secret(pass, authority["name"].text(), authority["key"].text("ca.crt"),
                                "WaitingForNovaMetadataCA")) {
    return false;
  }
  if (pass.spec()["messaging"]) {
    const std::optional<Bus> bus = resolve_bus(pass);
    if (!bus) return false;
    inputs.credentials.push_back(bus->url);
  } else {
    pass.remove(kSecrets, pass.name("transport-url"));
  }
  std::vector<std::string> replaced;
  inputs.config_map = store_config(pass, agent_config(pass.spec(), inputs, replaced), {&kDaemonSets});
  pass.holds("SecretsAvailable", "Every Secret is there");
  report_overrides(pass, replaced);
  return true;
}

Pod agent_pod(Pass& pass, const AgentInputs& inputs, const Image& image) {
  const Document spec = pass.spec();
  const DefaultResources sizes{"230m", "2Gi", true};
  const bool shares_switch =
      std::ranges::any_of(inputs.chassis["status"]["nodes"].items(),
                          [](const Document& node) { return node["sharedSwitch"].flag(); });
  Container gate("wait-for-chassis", image, {"sh", "-c", kEmbedded.at("wait-for-chassis.sh")});
  gate.env("OVN_SB_CONNECTION", inputs.southbound);
  if (shares_switch) gate.as_root({"DAC_OVERRIDE"});  // The pod network's socket is not the service user's.

  std::vector<std::string> command{"neutron-ovn-metadata-agent", "--config-file",
                                   fmt::format("{}/{}", kConfigFolder, kAgentIni)};
  if (shares_switch)
    command.insert(command.begin(), {"python3", "-c", kEmbedded.at("shared_switch_agent.py")});
  Container agent(kAgent, image, command);
  agent.privileged()
      .env("LC_ALL", "C.UTF-8")
      .ready_when({"test", "-S", fmt::format("{}/metadata_proxy", kStateFolder)});
  object_at(agent.fields, "securityContext")["runAsGroup"] = 0;
  object_at(agent.fields, "readinessProbe")["initialDelaySeconds"] = 5;
  for (Container* each : {&gate, &agent}) {
    each->mount("run-openvswitch", "/run/openvswitch")
        .mount("ovn-tls", kOvnTlsFolder, true)
        .resources(spec["resources"], sizes);
  }
  agent.mount("config", kConfigFolder, true)
      .mount("state", kStateFolder)
      .mount("tmp", "/tmp")
      .mount("run-netns", "/run/netns");
  array_at(agent.fields, "volumeMounts").back().as_object()["mountPropagation"] = "Bidirectional";

  Pod pod(pass, kAgent);
  // Readable by all, since a pod on the host's network has no fsGroup.
  pod.on_host_network()
      .host_folder("run-openvswitch", "/run/openvswitch")
      .host_folder("run-netns", "/run/netns")
      .volume("ovn-tls", "secret", {{"secretName", inputs.client_secret}, {"defaultMode", 0444}})
      .config_map("config", inputs.config_map)
      .scratch("state")
      .scratch("tmp");
  for (const Credential& credential : inputs.credentials) credential.give_to(agent, pod);
  mount_broker_authority(pass, agent, pod);
  if (const Document authority = spec["novaMetadata"]["caBundleSecretRef"]) {
    agent.mount("nova-metadata-ca", kNovaCaFolder, true);
    pod.volume("nova-metadata-ca", "secret", authority_source(authority));
  }
  // It has no handler for SIGTERM, so it must not be process 1; and someone has to reap its proxies.
  pod.place(pass, inputs.chassis["spec"]).spec["shareProcessNamespace"] = true;
  return pod.add_init(gate).add(agent);
}

void reconcile_agent(Pass& pass) {
  AgentInputs inputs;
  if (!resolve_chassis(pass, inputs) || !configure_agent(pass, inputs)) return;
  pass.step("DaemonSetReady", "DaemonSetError");
  const Image image = Image::from(pass.spec()["image"]);
  const Pod pod = agent_pod(pass, inputs, image);
  const Document set =
      pass.apply(kDaemonSets, pass.name(kAgent), kAgent,
                 with_spec({{"selector", pod.selector()}, {"template", pod.pod_template()}}));
  const Document counts = pass.child(kDaemonSets, pass.name(kAgent))["status"];
  for (const char* count : {"desiredNumberScheduled", "numberReady"})
    pass.status()[count] = counts[count].number();
  if (report_rollout(pass, set, "DaemonSetReady", "DaemonSetProgressing"))
    pass.status()["installedImage"] = image.reference;
  report_vertical_autoscaling(pass, {pass.spec()});
}

}  // namespace

KindDefinition agent_behaviour() {
  return {.kind = &kAgents,
          .conditions = {"ChassisReady", "SecretsReady", "DaemonSetReady", "VPAReady"},
          .reconcile = reconcile_agent};
}

}  // namespace ovenbird::operators::neutron
