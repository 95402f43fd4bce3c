#include "operators/kit/pods.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::operators {
namespace {

std::string unexpandable(std::string_view text) { return escaped(text, "$", "$$"); }

json::object exec_action(const std::vector<std::string>& command) {
  return {{"exec", json::object{{"command", json::array(command.begin(), command.end())}}}};
}

}  // namespace

Container::Container(std::string_view name, const Image& image, const std::vector<std::string>& command)
    : fields{{"name", name},
             {"image", image.reference},
             {"imagePullPolicy", image.pull_policy},
             {"terminationMessagePolicy", "FallbackToLogsOnError"}} {
  for (const std::string& word : command) array_at(fields, "command").emplace_back(unexpandable(word));
  json::object& security = object_at(fields, "securityContext");
  security = {{"runAsUser", kServiceUser},
              {"runAsGroup", kServiceUser},
              {"runAsNonRoot", true},
              {"readOnlyRootFilesystem", true},
              {"allowPrivilegeEscalation", false}};
  object_at(security, "capabilities")["drop"] = json::array(1, "ALL");
  object_at(security, "seccompProfile")["type"] = "RuntimeDefault";
}

Container& Container::add_to(std::string_view list, json::object item) {
  array_at(fields, list).push_back(std::move(item));
  return *this;
}

Container& Container::env(std::string_view name, std::string_view value) {
  return add_to("env", {{"name", name}, {"value", unexpandable(value)}});
}

Container& Container::env_from_field(std::string_view name, std::string_view field_path) {
  const json::object field{{"apiVersion", "v1"}, {"fieldPath", field_path}};
  return add_to("env", {{"name", name}, {"valueFrom", json::object{{"fieldRef", field}}}});
}

Container& Container::env_from_secret(std::string_view name, std::string_view secret, std::string_view key) {
  const json::object reference{{"name", secret}, {"key", key}};
  return add_to("env", {{"name", name}, {"valueFrom", json::object{{"secretKeyRef", reference}}}});
}

Container& Container::mount(std::string_view volume, std::string_view path, bool read_only) {
  return add_to("volumeMounts", {{"name", volume}, {"mountPath", path}, {"readOnly", read_only}});
}

Container& Container::mount_shared(std::string_view volume, std::string_view path) {
  return add_to("volumeMounts",
                {{"name", volume}, {"mountPath", path}, {"mountPropagation", "Bidirectional"}});
}

Container& Container::port(std::string_view name, int number) {
  return add_to("ports", {{"name", name}, {"containerPort", number}, {"protocol", "TCP"}});
}

Container& Container::resources(const Document& given, const DefaultResources& defaults) {
  json::object out = given.object();
  const auto is_left_out = [&](const char* name) {
    return !given["requests"][name] && !given["limits"][name];
  };
  if (!defaults.cpu.empty() && is_left_out("cpu")) object_at(out, "requests")["cpu"] = defaults.cpu;
  if (!defaults.memory.empty() && is_left_out("memory")) {
    object_at(out, "requests")["memory"] = defaults.memory;
    if (defaults.limits_memory) object_at(out, "limits")["memory"] = defaults.memory;
  }
  fields["resources"] = std::move(out);
  return *this;
}

Container& Container::ready_when(const std::vector<std::string>& command) {
  json::object probe = exec_action(command);
  probe["periodSeconds"] = 5;
  probe["timeoutSeconds"] = 5;
  fields["readinessProbe"] = std::move(probe);
  return *this;
}

Container& Container::started_when(const std::vector<std::string>& command) {
  json::object probe = exec_action(command);
  probe["periodSeconds"] = 1;
  probe["timeoutSeconds"] = 5;
  probe["failureThreshold"] = 3600;
  fields["startupProbe"] = std::move(probe);
  return *this;
}

Container& Container::before_stop(const std::vector<std::string>& command) {
  object_at(fields, "lifecycle")["preStop"] = exec_action(command);
  return *this;
}

Container& Container::as_root(const std::vector<std::string>& capabilities) {
  json::object& security = object_at(fields, "securityContext");
  security["runAsUser"] = 0;
  security["runAsNonRoot"] = false;
  object_at(security, "capabilities")["add"] = json::array(capabilities.begin(), capabilities.end());
  return *this;
}

Container& Container::privileged(int group) {
  fields["securityContext"] = {{"privileged", true}, {"runAsUser", 0}, {"runAsGroup", group}};
  return *this;
}

Pod::Pod(const Pass& pass, std::string_view component)
    : spec{{"automountServiceAccountToken", false}, {"enableServiceLinks", false}} {
  object_at(spec, "nodeSelector");  // Always set, so that one which somebody adds is removed again.
  selector_["matchLabels"] = pass.selector(component);
  metadata_["labels"] = pass.labels(component);
  object_at(spec, "securityContext")["fsGroup"] = kServiceUser;
}

Pod& Pod::add(const Container& container) {
  array_at(spec, "containers").push_back(container.fields);
  return *this;
}

Pod& Pod::add_init(const Container& container) {
  array_at(spec, "initContainers").push_back(container.fields);
  return *this;
}

Pod& Pod::volume(std::string_view name, std::string_view type, json::object source) {
  array_at(spec, "volumes").push_back({{"name", name}, {type, std::move(source)}});
  return *this;
}

Pod& Pod::host_folder(std::string_view name, std::string_view path) {
  return volume(name, "hostPath", {{"path", path}, {"type", "DirectoryOrCreate"}});
}

Pod& Pod::config_map(std::string_view name, std::string_view config_map_name) {
  return volume(name, "configMap", {{"name", config_map_name}, {"defaultMode", 0555}});
}

// With an fsGroup the kubelet lets that group read the files too.
Pod& Pod::secret(std::string_view name, std::string_view secret_name) {
  return volume(name, "secret", {{"secretName", secret_name}, {"defaultMode", 0400}});
}

Pod& Pod::on_host_network() {
  spec["hostNetwork"] = true;
  spec["dnsPolicy"] = "ClusterFirstWithHostNet";
  spec.erase("securityContext");
  return *this;
}

Pod& Pod::share_processes() {
  spec["shareProcessNamespace"] = true;
  return *this;
}

Pod& Pod::annotate(std::string_view key, std::string_view value) {
  object_at(metadata_, "annotations")[key] = value;
  return *this;
}

Pod& Pod::place(Pass& pass, const Placement& placement) {
  copy_to(spec, "nodeSelector", placement.node_selector);
  copy_to(spec, "tolerations", placement.tolerations);
  copy_to(spec, "affinity", placement.affinity);
  const std::string priority = placement.priority_class.value_or("");
  const bool is_built_in = priority == "system-node-critical" || priority == "system-cluster-critical";
  if (!priority.empty() && !is_built_in &&
      !pass.cluster()->find(kPriorityClasses, Scope::all, {{}, priority}))
    fail("the PriorityClass {} does not exist", priority);
  set_text(spec, "priorityClassName", priority);
  return *this;
}

Pod& Pod::spread(const Document& constraints) {
  json::array& list = array_at(spec, "topologySpreadConstraints");
  for (const Document& given : constraints.items()) {
    if (given["labelSelector"] && given["labelSelector"]["matchLabels"].value() != selector_["matchLabels"]) {
      fail("a topologySpreadConstraint's labelSelector must be left out, or be {}",
           json::serialize(selector_));
    }
    json::object constraint = given.object();
    constraint["labelSelector"] = selector_;
    list.push_back(std::move(constraint));
  }
  if (constraints) return *this;
  for (const char* key : {"topology.kubernetes.io/zone", "kubernetes.io/hostname"}) {
    list.push_back({{"maxSkew", 1},
                    {"topologyKey", key},
                    {"whenUnsatisfiable", "ScheduleAnyway"},
                    {"labelSelector", selector_}});
  }
  return *this;
}

}  // namespace ovenbird::operators
