#include "operators/ovn/chassis.hpp"

#include <set>

#include "operators/kit/autoscaling.hpp"
#include "operators/ovn/image.hpp"

namespace ovenbird::operators::ovn {
namespace {

// Without BGP, applying anything would take the fabric that another operator has set up off the nodes.
bool has_no_fabric(Pass& pass, const ChassisSpec& spec) {
  pass.step("FabricReady", "FabricError");
  if (!spec.has_fabric) return pass.holds("FabricNotConfigured", "The spec asks for no fabric");
  return pass.lacks("FabricNotSupported",
                    "spec.fabric is not supported, so nothing is changed while it is set");
}

// The step's outcome is that of the central. True if the pass can go on.
bool join_central(Pass& pass, const Settings& settings, CentralLink& central, ChassisStatus& status) {
  const std::string& name = central.key.name;
  if (const std::string cause = central.unreachable(true); !cause.empty())
    return pass.lacks("CentralNotExternallyReachable", cause);
  if (central.southbound.empty() || central.northbound.empty() || central.status.client_secret.empty() ||
      central.status.installed_image.empty()) {
    return pass.lacks("CentralNotReady", fmt::format("The OVNCentral {} does not serve yet", name));
  }
  if (central.is_far && !central.copy_identity(pass, "ClientSecret", "CopyFailed")) return false;
  const std::string wanted = ovn_image(central.spec.image, central.status.kept_image, settings).reference;
  if (central.status.installed_image != wanted) {
    return pass.lacks("CentralUpgrading",
                      fmt::format("The OVNCentral {} is on its way to {}, and goes first", name, wanted));
  }
  status.client_secret = central.is_far ? pass.name(kIdentityCopy) : central.status.client_secret;
  pass.holds("CentralResolved", fmt::format("The OVNCentral {} has published its addresses", name));
  central.report_trouble(pass, false, "CentralUnavailable");
  return true;
}

// The Jobs that bring each node from what it has to what it should have, one after another.
class Maintenance {
 public:
  explicit Maintenance(const Chassis& chassis) : pass_(chassis.pass), chassis_(chassis) {
    for (const PodView& pod : pods_of(pass_)) {
      if (pod.component == "ovs" && pod.is_ready) switches_.insert(pod.node);
      if (pod.component == "ovn-controller") controllers_.insert(pod.node);
    }
  }

  void tend(ChassisNode& node) {
    // A Job's success counts only for the change that it was run for.
    if (node.wants_gateway) pass_.remove(kJobs, node.job(pass_, "evacuate"));
    if (!node.is_leaving) pass_.remove(kJobs, node.job(pass_, "chassis-del"));
    if (!node.is_leaving && !apply_entry(node)) return;
    if (node.is_gateway && !node.wants_gateway) {
      if (!run(node, "evacuate", node.system_id, database_job(chassis_, node, "evacuate"))) return;
      node.is_gateway = false;
      node.is_evacuated = true;
    }
    if (!node.is_leaving) return;
    if (controllers_.contains(node.name)) {
      deferred_ = fmt::format("ovn-controller on {} has to end first, or it would register again", node.name);
    } else {
      run(node, "chassis-del", node.system_id, database_job(chassis_, node, "chassis-del"));
    }
  }

  void report() {
    if (!failed_.empty()) {
      pass_.lacks("MaintenanceJobFailed", failed_);
      pass_.warn("MaintenanceJobFailed", failed_);
    } else if (!running_.empty()) {
      pass_.holds("MaintenanceRunning", running_);
    } else if (!deferred_.empty()) {
      pass_.holds("MaintenanceDeferred", deferred_);
    } else {
      pass_.holds("MaintenanceIdle", "Every node is as the spec says");
    }
  }

 private:
  // True when the node has its entry.
  bool apply_entry(ChassisNode& node) {
    const std::string name = node.job(pass_, "apply");
    if (node.config_hash.empty()) {  // Its first pod applies it.
      pass_.remove(kJobs, name);
      node.config_hash = node.wanted_hash;
      return true;
    }
    // A Job for a change that has since been taken back may have done its work all the same.
    const Document job = pass_.child(kJobs, name);
    if (job && !job.is_ending() && job.annotation(kJobHash) != node.wanted_hash &&
        node.config_hash == node.wanted_hash) {
      node.config_hash = job.annotation(kJobHash).substr(0, 8);
      return false;
    }
    if (node.config_hash == node.wanted_hash) return true;
    if (!job && !switches_.contains(node.name)) {
      deferred_ = fmt::format("Open vSwitch on {} is not ready for its new settings", node.name);
      // A gateway is evacuated even while its node is down.
      return true;
    }
    if (!run(node, "apply", node.wanted_hash, apply_job(chassis_, node))) return false;
    node.config_hash = node.wanted_hash;
    return true;
  }

  bool run(const ChassisNode& node, const char* verb, const std::string& purpose, json::object spec) {
    const std::string name = node.job(pass_, verb);
    const JobState state = run_job(pass_, name, verb, purpose, std::move(spec));
    if (state == JobState::running) running_ = fmt::format("Job {} is at work for {}", name, node.name);
    if (state == JobState::failed)
      failed_ = fmt::format("For {}, {}", node.name, job_failure(pass_.child(kJobs, name)));
    return state == JobState::succeeded;
  }

  Pass& pass_;
  const Chassis& chassis_;
  std::set<std::string> switches_;
  std::set<std::string> controllers_;
  std::string failed_;
  std::string running_;
  std::string deferred_;
};

// One node that is down must not hold up the others, so only the central ends a pass.
void reconcile_chassis(Pass& pass, const Settings& settings) {
  const ChassisSpec spec = ChassisSpec::read(pass.resource()["spec"]);
  if (!has_no_fabric(pass, spec)) return;
  ChassisStatus& status = pass.edit_status<ChassisStatus>();
  pass.step("CentralReady", "CentralReadError");
  std::optional<CentralLink> central = CentralLink::find(pass, {pass.name_space(), spec.central});
  if (!central) {
    pass.lacks("CentralNotFound", fmt::format("There is no OVNCentral {} in this namespace", spec.central));
    return;
  }
  if (!join_central(pass, settings, *central, status)) return;

  pass.step("NodesReady", "NodesError");
  // A new chassis of a central that keeps its image starts on that one too.
  const std::string& installed = status.controllers.installed_image;
  if (!decide_kept_image(pass, settings, spec.image, pass.child(kDaemonSets, pass.name("ovn-controller")),
                         installed.empty() ? central->status.kept_image : installed, status.kept_image,
                         "NodesError")) {
    return;
  }
  Chassis chassis{pass,
                  settings,
                  spec,
                  status,
                  *central,
                  ovn_image(spec.image, status.kept_image, settings),
                  store_chassis_scripts(pass)};
  std::vector<ChassisNode> nodes = render_nodes(chassis);
  status.nodes.assign(nodes.begin(), nodes.end());

  DaemonStatus switches;
  pass.step("OVSReady", "DaemonSetError");
  run_daemon_set(pass, "ovs", switch_set(chassis), switches);
  pass.step("ControllerReady", "DaemonSetError");
  run_daemon_set(pass, "ovn-controller", controller_set(chassis), status.controllers);

  pass.step("MaintenanceReady", "MaintenanceError");
  Maintenance maintenance(chassis);
  for (ChassisNode& node : nodes) maintenance.tend(node);
  maintenance.report();
  status.nodes.assign(nodes.begin(), nodes.end());

  autoscale_vertically(
      pass, {{&kDaemonSets, pass.name("ovs"), "ovs", spec.vertical_autoscaling},
             {&kDaemonSets, pass.name("ovn-controller"), "ovn-controller", spec.vertical_autoscaling}});
}

}  // namespace

KindDefinition chassis_behaviour(const Settings& settings) {
  return {.kind = &kChassis,
          .conditions = {"CentralReady", "FabricReady", "NodesReady", "OVSReady", "ControllerReady",
                         "MaintenanceReady", "VPAReady"},
          .reconcile = [settings](Pass& pass) { reconcile_chassis(pass, settings); },
          .children = {&kDaemonSets, &kJobs, &kConfigMaps, &kSecrets, &kVerticalAutoscalers},
          .foreign_finalizer = "ovn.openstack.c5c3.io/fabric-frrconfigurations",
          .prioritised_blocks = {"", "jobs"}};
}

}  // namespace ovenbird::operators::ovn
