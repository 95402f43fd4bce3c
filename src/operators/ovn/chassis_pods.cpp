#include "embedded.hpp"
#include "operators/ovn/central.hpp"
#include "operators/ovn/chassis.hpp"

namespace ovenbird::operators::ovn {
namespace {

constexpr const char* kChassisScripts = "/etc/ovn-chassis/bin";
// Without a request, a busy node starves them. Both grow with the cloud, so neither has a limit.
const DefaultResources kForwardingResources{"100m", "128Mi"};

constexpr const char* kLentFolder = "/run/ovenbird/chassis";

std::vector<std::string> node_command(const char* verb) {
  return {fmt::format("{}/node.sh", kChassisScripts), verb};
}

Container node_step(const Chassis& chassis, const char* name) {
  Container step(name, chassis.image, node_command(name));
  step.env_from_field("NODE_NAME", "spec.nodeName")
      .env_from_field("NODE_IP", "status.hostIP")
      .env("DATAPATH", chassis.settings.userspace ? "netdev" : "system")
      .mount("run-openvswitch", "/run/openvswitch")
      .mount("run-ovn", "/run/ovn")
      .mount("tmp", "/tmp")
      .mount("scripts", kChassisScripts, true)
      .mount("nodes", "/etc/ovn-chassis/nodes", true);
  return step;
}

Container southbound_step(const Chassis& chassis, const char* name) {
  return node_step(chassis, name)
      .env("OVN_REMOTE", chassis.central.relay_or_southbound)
      .env("OVN_REMOTE_PROBE_INTERVAL_MS", chassis.spec.remote_probe_interval_ms);
}

// A pod network's Open vSwitch has sockets that belong to some other user.
Container apply_step(const Chassis& chassis) {
  Container step = southbound_step(chassis, "apply-node");
  return chassis.settings.userspace ? step.as_root({"DAC_OVERRIDE", "NET_ADMIN"})
                                    : step.as_root({"DAC_OVERRIDE"});
}

Pod host_pod(const Chassis& chassis, const char* component) {
  return Pod(chassis.pass, component)
      .on_host_network()
      .host_folder("run-openvswitch", "/run/openvswitch")
      .host_folder("run-ovn", "/run/ovn")
      .scratch("tmp")
      .config_map("scripts", chassis.scripts)
      .config_map("nodes", chassis.pass.name("nodes"));
}

json::object daemon_set(const Chassis& chassis, Pod& pod) {
  json::object strategy{{"type", chassis.spec.updates_on_delete ? "OnDelete" : "RollingUpdate"}};
  if (!chassis.spec.updates_on_delete)
    object_at(strategy, "rollingUpdate")["maxUnavailable"] = chassis.spec.max_unavailable.value();
  pod.place(chassis.pass, chassis.spec.placement).share_processes();
  return with_spec(
      {{"selector", pod.selector()}, {"updateStrategy", strategy}, {"template", pod.pod_template()}});
}

json::object maintenance_job(const Chassis& chassis, Pod& pod, Container& step) {
  pod.add(step.resources(chassis.spec.jobs.resources, {"70m", "368Mi", true}))
      .place(chassis.pass, chassis.spec.jobs.placement)
      .spec["restartPolicy"] = "Never";
  return {{"backoffLimit", 0},
          {"activeDeadlineSeconds", 300},
          {"ttlSecondsAfterFinished", 86400},
          {"template", pod.pod_template()}};
}

}  // namespace

std::string store_chassis_scripts(Pass& pass) {
  Files scripts;
  for (const char* name : {"node.sh", "node-switch.sh", "node-controller.sh", "maintain.sh"})
    scripts[name] = kEmbedded.at(name);
  return store_files(pass, "chassis-scripts", scripts, {&kDaemonSets, &kJobs});
}

json::object switch_set(const Chassis& chassis) {
  Container forwarder = node_step(chassis, "ovs-vswitchd");
  forwarder.env("OVS_REVALIDATOR_THREADS", chassis.spec.revalidator_threads)
      .resources(chassis.spec.switch_resources, kForwardingResources)
      .ready_when(node_command("switch-is-ready"))
      .as_root({"DAC_OVERRIDE", "NET_ADMIN", "SYS_NICE"});
  if (chassis.settings.userspace) forwarder.privileged();  // For /dev/net/tun.

  Pod pod = host_pod(chassis, "ovs");
  pod.volume("modules", "hostPath", {{"path", "/lib/modules"}})
      .add_init(node_step(chassis, "host-prepare").privileged().mount("modules", "/lib/modules", true))
      .add(node_step(chassis, "ovsdb-server").resources({}, {"10m", "32Mi"}))
      .add(forwarder);
  return daemon_set(chassis, pod);
}

json::object controller_set(const Chassis& chassis) {
  Container controller = southbound_step(chassis, "ovn-controller");
  controller.as_root({"DAC_OVERRIDE", "NET_ADMIN"})
      .mount("tls", kTlsFolder, true)
      .resources(chassis.spec.controller_resources, kForwardingResources)
      .ready_when(node_command("controller-is-ready"))
      .mount("lent", kLentFolder)
      .before_stop(node_command("stop-controller"));
  Pod pod = host_pod(chassis, "ovn-controller");
  pod.volume("lent", "hostPath", {{"path", kLentFolder}, {"type", "DirectoryOrCreate"}});
  pod.secret("tls", chassis.status.client_secret).add_init(apply_step(chassis)).add(controller);
  return daemon_set(chassis, pod);
}

// The entry goes along with the Job, since a node's copy of the ConfigMap may be a minute old.
json::object apply_job(const Chassis& chassis, const ChassisNode& node) {
  Container step = apply_step(chassis);
  for (const auto& [name, value] : node.entry) step.env(name, value);
  Pod pod = host_pod(chassis, "apply");
  pod.spec["nodeName"] = node.name;
  return maintenance_job(chassis, pod, step);
}

json::object database_job(const Chassis& chassis, const ChassisNode& node, const char* verb) {
  Container step(verb, chassis.image, {fmt::format("{}/maintain.sh", kChassisScripts), verb});
  step.env("SYSTEM_ID", node.system_id)
      .env("OVN_NB_DB", chassis.central.northbound)
      .env("OVN_SB_DB", chassis.central.southbound)
      .mount("tls", kTlsFolder, true)
      .mount("scripts", kChassisScripts, true);
  Pod pod(chassis.pass, verb);
  pod.secret("tls", chassis.status.client_secret).config_map("scripts", chassis.scripts);
  return maintenance_job(chassis, pod, step);
}

}  // namespace ovenbird::operators::ovn
