#include "operators/ovn/chassis.hpp"

#include <fmt/core.h>

#include <set>

namespace ovenbird::operators::ovn {
namespace {

std::optional<CentralLink> resolve_central(Pass& pass, const Settings& settings) {
  pass.step("CentralReady", "CentralReadError");
  if (!targets_this_cluster(pass)) return std::nullopt;
  const std::string name = pass.spec()["centralRef"]["name"].text();
  const Document central = pass.cluster().find(kCentrals, Scope::all, {pass.resource().name_space(), name});
  const Document status = central["status"];
  CentralLink link{.northbound = status["northbound"]["internalDbAddress"].text(),
                   .southbound = status["southbound"]["internalDbAddress"].text(),
                   .client_secret = status["clientSecretName"].text()};
  link.controller_remote = status["relayAddress"].text(link.southbound);
  const std::string installed = status["installedImage"].text();
  const std::string wanted = ovn_image(central, settings).reference;
  if (!central) {
    pass.lacks("CentralNotFound", fmt::format("There is no OVNCentral {} in this namespace", name));
  } else if (link.southbound.empty() || link.client_secret.empty() || installed.empty()) {
    pass.lacks("CentralNotReady", fmt::format("The OVNCentral {} does not serve yet", name));
  } else if (installed != wanted) {
    pass.lacks("CentralUpgrading",
               fmt::format("The OVNCentral {} is on its way to {}, and goes first", name, wanted));
  } else {
    pass.holds("CentralResolved", fmt::format("The OVNCentral {} has published its addresses", name));
    pass.status()["clientSecretName"] = link.client_secret;
    return link;
  }
  return std::nullopt;
}

// The Jobs that bring each node from what it has to what it should have, one after another.
class Maintenance {
 public:
  Maintenance(Pass& pass, const ChassisPods& pods) : pass_(pass), pods_(pods) {
    for (const Document& pod : pass.children(kPods)) {
      const std::string node = pod["spec"]["nodeName"].text();
      const std::string component = pod.label(kComponentLabel);
      if (component == "ovs" && pod.is("Ready")) switches_.insert(node);
      if (component == "ovn-controller") controllers_.insert(node);
    }
  }

  void tend(ChassisNode& node) {
    // A Job's success counts only for the change that it was run for.
    if (node.wants_gateway) pass_.remove(kJobs, node.job(pass_, "evacuate"));
    if (!node.leaving) pass_.remove(kJobs, node.job(pass_, "chassis-del"));
    if (!node.leaving && !apply_entry(node)) return;
    if (node.holds_gateway && !node.wants_gateway) {
      if (!run(node, "evacuate", node.system_id, pods_.database_job(node, "evacuate"))) return;
      node.holds_gateway = false;
      node.evacuated = true;
    }
    if (!node.leaving) return;
    if (controllers_.contains(node.name)) {
      deferred_ = fmt::format("ovn-controller on {} has to end first, or it would register again", node.name);
    } else {
      run(node, "chassis-del", node.system_id, pods_.database_job(node, "chassis-del"));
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
    if (node.applied_hash.empty()) {  // Its first pod applies it.
      pass_.remove(kJobs, name);
      node.applied_hash = node.wanted_hash;
      return true;
    }
    // A Job for a change that has since been taken back may have done its work all the same.
    const Document job = pass_.child(kJobs, name);
    if (job && !job.is_ending() && job.annotation(kJobHash) != node.wanted_hash &&
        node.applied_hash == node.wanted_hash) {
      node.applied_hash = job.annotation(kJobHash).substr(0, 8);
      return false;
    }
    if (node.applied_hash == node.wanted_hash) return true;
    if (!job && !switches_.contains(node.name)) {
      deferred_ = fmt::format("Open vSwitch on {} is not ready for its new settings", node.name);
      // A gateway is evacuated even while its node is down.
      return true;
    }
    if (!run(node, "apply", node.wanted_hash, pods_.apply_job(node))) return false;
    node.applied_hash = node.wanted_hash;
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
  const ChassisPods& pods_;
  std::set<std::string> switches_;
  std::set<std::string> controllers_;
  std::string failed_;
  std::string running_;
  std::string deferred_;
};

void run_daemons(Pass& pass, const ChassisPods& pods, const Image& image) {
  pass.step("OVSReady", "DaemonSetError");
  report_rollout(pass, pass.apply(kDaemonSets, pass.name("ovs"), "ovs", pods.switch_set()), "DaemonSetReady",
                 "DaemonSetProgressing");

  pass.step("ControllerReady", "DaemonSetError");
  const std::string name = pass.name("ovn-controller");
  const Document set = pass.apply(kDaemonSets, name, "ovn-controller", pods.controller_set());
  const Document counts = pass.child(kDaemonSets, name)["status"];
  for (const char* count : {"desiredNumberScheduled", "numberReady"})
    pass.status()[count] = counts[count].number();
  if (report_rollout(pass, set, "DaemonSetReady", "DaemonSetProgressing") &&
      counts["updatedNumberScheduled"].number() == counts["desiredNumberScheduled"].number()) {
    pass.status()["installedImage"] = image.reference;
  }
}

// One node that is down must not hold up the others, so only the central ends a pass.
void reconcile_chassis(Pass& pass, const Settings& settings) {
  const std::optional<CentralLink> central = resolve_central(pass, settings);
  if (!central) return;
  std::vector<ChassisNode> nodes = render_nodes(pass, settings, *central);
  const ChassisPods pods(pass, settings, *central);
  run_daemons(pass, pods, ovn_image(pass.resource(), settings));

  pass.step("MaintenanceReady", "MaintenanceError");
  Maintenance maintenance(pass, pods);
  for (ChassisNode& node : nodes) maintenance.tend(node);
  maintenance.report();
  store_nodes(pass, nodes);

  pass.step("FabricReady", "FabricError");
  if (pass.spec()["fabric"]) {
    pass.lacks("FabricNotSupported", "spec.fabric is not supported, so no BGP is set up; remove it");
  } else {
    pass.holds("FabricNotConfigured", "The spec asks for no fabric");
  }
  report_vertical_autoscaling(pass, {pass.spec()});
}

}  // namespace

KindDefinition chassis_behaviour(const Settings& settings) {
  return {.kind = &kChassis,
          .conditions = {"CentralReady", "NodesReady", "OVSReady", "ControllerReady", "MaintenanceReady",
                         "FabricReady", "VPAReady"},
          .reconcile = [settings](Pass& pass) { reconcile_chassis(pass, settings); }};
}

}  // namespace ovenbird::operators::ovn
