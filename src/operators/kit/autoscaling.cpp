#include "operators/kit/autoscaling.hpp"

#include "base/containers.hpp"
#include "operators/kit/workloads.hpp"

namespace ovenbird::operators {
namespace {

// Limits are left alone, since some follow from what a process needs to start at all.
json::object vertical_autoscaler_spec(const ScalableWorkload& workload) {
  const VerticalAutoscaling& block = *workload.autoscaling;
  json::object container{{"containerName", "*"},
                         {"controlledValues", "RequestsOnly"},
                         {"controlledResources", json::array{"cpu", "memory"}}};
  if (!block.min_allowed.empty()) container["minAllowed"] = block.min_allowed;
  if (!block.max_allowed.empty()) container["maxAllowed"] = block.max_allowed;
  json::object spec;
  spec["targetRef"] = {
      {"apiVersion", workload.kind->api_version}, {"kind", workload.kind->kind}, {"name", workload.name}};
  set_text(object_at(spec, "updatePolicy"), "updateMode", block.update_mode);
  set_optional(object_at(spec, "updatePolicy"), "minReplicas", block.min_replicas);
  array_at(object_at(spec, "resourcePolicy"), "containerPolicies").push_back(std::move(container));
  return spec;
}

void apply_vertical_autoscalers(Pass& pass, const std::vector<ScalableWorkload>& wanted) {
  if (wanted.empty()) {
    pass.holds("VPANotRequired", "No vertical autoscaling is asked for");
  } else {
    pass.holds("VPAReady", "The VerticalPodAutoscalers are applied");
  }
  if (!pass.is_installed(kVerticalAutoscalers)) {
    if (wanted.empty()) return;
    pass.lacks(
        "VPANotInstalled",
        "The kind VerticalPodAutoscaler is missing: install that autoscaler, or remove verticalAutoscaling");
    return;
  }
  for (const Document& each : pass.children(kVerticalAutoscalers)) {
    if (!contains(wanted, each.name(), &ScalableWorkload::name))
      pass.remove(kVerticalAutoscalers, each.name());
  }
  for (const ScalableWorkload& each : wanted)
    pass.apply(kVerticalAutoscalers, each.name, each.component, with_spec(vertical_autoscaler_spec(each)));
}

}  // namespace

void autoscale_vertically(Pass& pass, const std::vector<ScalableWorkload>& workloads) {
  pass.optional_step("VPAReady", "VPAError", [&] {
    apply_vertical_autoscalers(
        pass, filtered(workloads, [](const auto& each) { return each.autoscaling.has_value(); }));
  });
}

}  // namespace ovenbird::operators
