#include <fmt/core.h>

#include "embedded.hpp"
#include "operators/ovn/chassis.hpp"

namespace ovenbird::operators::ovn {
namespace {

constexpr const char* kChassisScripts = "/etc/ovn-chassis/bin";

std::vector<std::string> node_command(const char* verb) {
  return {fmt::format("{}/node.sh", kChassisScripts), verb};
}

}  // namespace

json::object ChassisPods::scripts() {
  json::object content;
  for (const char* name : {"node.sh", "maintain.sh"}) object_at(content, "data")[name] = kEmbedded.at(name);
  return content;
}

Container ChassisPods::node_step(const char* name) const {
  Container step(name, image_, node_command(name));
  step.env_from_field("NODE_NAME", "spec.nodeName")
      .env("DATAPATH", settings_.userspace ? "netdev" : "system")
      .mount("run-openvswitch", "/run/openvswitch")
      .mount("run-ovn", "/run/ovn")
      .mount("tmp", "/tmp")
      .mount("scripts", kChassisScripts, true)
      .mount("nodes", "/etc/ovn-chassis/nodes", true);
  return step;
}

// A pod network's Open vSwitch has sockets that belong to some other user.
Container ChassisPods::apply_step() const {
  Container step = node_step("apply-node");
  step.env_from_field("NODE_IP", "status.hostIP")
      .env("OVN_REMOTE", central_.controller_remote)
      .env("OVN_REMOTE_PROBE_INTERVAL_MS", pass_.spec()["remoteProbeIntervalMs"].number(60000));
  return settings_.userspace ? step.as_root({"DAC_OVERRIDE", "NET_ADMIN"}) : step.as_root({"DAC_OVERRIDE"});
}

Pod ChassisPods::host_pod(const char* component) const {
  Pod pod(pass_, component);
  pod.on_host_network()
      .host_folder("run-openvswitch", "/run/openvswitch")
      .host_folder("run-ovn", "/run/ovn")
      .scratch("tmp")
      .config_map("scripts", pass_.name("chassis-scripts"))
      .config_map("nodes", pass_.name("nodes"));
  return pod;
}

json::object ChassisPods::daemon_set(Pod& pod) const {
  const Document given = pass_.spec()["updateStrategy"];
  json::object strategy{{"type", given["type"].text("RollingUpdate")}};
  if (strategy["type"] == "RollingUpdate")
    object_at(strategy, "rollingUpdate")["maxUnavailable"] =
        given["maxUnavailable"].otherwise(Document(1)).value();
  // The daemons end by raising SIGTERM again, which does nothing to a process 1.
  pod.place(pass_, pass_.spec()).spec["shareProcessNamespace"] = true;
  return with_spec(
      {{"selector", pod.selector()}, {"updateStrategy", strategy}, {"template", pod.pod_template()}});
}

json::object ChassisPods::switch_set() const {
  const Document block = pass_.spec()["ovs"];
  Container forwarder = node_step("ovs-vswitchd");
  forwarder.env("OVS_REVALIDATOR_THREADS", block["revalidatorThreads"].number(2))
      .resources(block["resources"])
      .ready_when(node_command("switch-is-ready"))
      .as_root({"DAC_OVERRIDE", "NET_ADMIN", "SYS_NICE"});
  if (settings_.userspace) forwarder.privileged();  // For /dev/net/tun.

  Pod pod = host_pod("ovs");
  pod.volume("modules", "hostPath", {{"path", "/lib/modules"}})
      .add_init(node_step("host-prepare").privileged().mount("modules", "/lib/modules", true))
      .add(node_step("ovsdb-server"))
      .add(forwarder);
  return daemon_set(pod);
}

json::object ChassisPods::controller_set() const {
  Container controller = node_step("ovn-controller");
  controller.env_from_field("NODE_IP", "status.hostIP")
      .env("OVN_REMOTE", central_.controller_remote)
      .env("OVN_REMOTE_PROBE_INTERVAL_MS", pass_.spec()["remoteProbeIntervalMs"].number(60000))
      .as_root({"DAC_OVERRIDE", "NET_ADMIN"})
      .mount("tls", kTlsFolder, true)
      .resources(pass_.spec()["controller"]["resources"])
      .ready_when(node_command("controller-is-ready"))
      .before_stop({"ovn-appctl", "-t", "ovn-controller", "exit", "--restart"});
  Pod pod = host_pod("ovn-controller");
  pod.secret("tls", central_.client_secret).add_init(apply_step()).add(controller);
  return daemon_set(pod);
}

json::object ChassisPods::job(Pod& pod, Container& step) const {
  const Document jobs = pass_.spec()["jobs"];
  pod.add(step.resources(jobs["resources"], {"70m", "368Mi", true})).place(pass_, jobs);
  copy_to(pod.spec, "tolerations", pass_.spec()["tolerations"]);
  pod.spec["restartPolicy"] = "Never";
  return {{"backoffLimit", 0},
          {"activeDeadlineSeconds", 300},
          {"ttlSecondsAfterFinished", 86400},
          {"template", pod.pod_template()}};
}

// The entry goes along with the Job, since a node's copy of the ConfigMap may be a minute old.
json::object ChassisPods::apply_job(const ChassisNode& node) const {
  Container step = apply_step();
  for (const auto& [name, value] : node.entry) step.env(name, value);
  Pod pod = host_pod("apply");
  pod.spec["nodeName"] = node.name;
  return job(pod, step);
}

json::object ChassisPods::database_job(const ChassisNode& node, const char* verb) const {
  Container step(verb, image_, {fmt::format("{}/maintain.sh", kChassisScripts), verb});
  step.env("SYSTEM_ID", node.system_id)
      .env("OVN_NB_DB", central_.northbound)
      .env("OVN_SB_DB", central_.southbound)
      .mount("tls", kTlsFolder, true)
      .mount("scripts", kChassisScripts, true);
  Pod pod(pass_, verb);
  pod.secret("tls", central_.client_secret).config_map("scripts", pass_.name("chassis-scripts"));
  return job(pod, step);
}

}  // namespace ovenbird::operators::ovn
