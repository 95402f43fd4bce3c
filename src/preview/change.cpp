#include "preview/change.hpp"

#include "inspect/workloads.hpp"
#include "kube/store.hpp"
#include "network/api/annotations.hpp"
#include "network/api/pod_reading.hpp"
#include "preview/validation.hpp"

namespace ovenbird::preview {
namespace {

using operators::object_at;

constexpr std::array kPolicyKinds = {&kube::kNetworkPolicies,         &network::kClusterNetworkPolicies,
                                     &network::kAdminNetworkPolicies, &network::kBaselineAdminNetworkPolicies,
                                     &network::kEgressFirewalls,      &network::kEgressIps};
constexpr std::array kLabelledKinds = {&kube::kNamespaces, &kube::kNodes, &kube::kPods};
// What is created comes after all that is there.
constexpr const char* kLatest = "9999-12-31T00:00:00Z";

std::string_view group_of(std::string_view api_version) {
  return api_version.contains('/') ? api_version.substr(0, api_version.find('/')) : "";
}

bool is_namespaced(const kube::Resource& kind) {
  return &kind == &kube::kNetworkPolicies || &kind == &network::kEgressFirewalls || &kind == &kube::kPods ||
         contains(inspect::kWorkloads, &kind);
}

// Null for a kind that has no bearing. Other projects have kinds of the same names.
const kube::Resource* kind_of(const Document& object) {
  const std::string name = object["kind"].text();
  const std::string version = object["apiVersion"].text();
  std::vector<const kube::Resource*> kinds(kPolicyKinds.begin(), kPolicyKinds.end());
  append(kinds, kLabelledKinds);
  append(kinds, inspect::kWorkloads);
  for (const kube::Resource* kind : kinds) {
    if (name == kind->kind && version == kind->api_version) return kind;
    const std::string_view group = group_of(version);
    const bool is_meant = group == group_of(kind->api_version) || !group.contains('.');
    const std::size_t typos = contains(kPolicyKinds, kind) ? 2 : 0;
    if (is_meant && name.size() < 64 &&
        inspect::edit_distance(lower_case(name), lower_case(kind->kind)) <= typos)
      fail("there is no kind {} in {}; did you mean {} in {}?", quote(name), quote(version), kind->kind,
           kind->api_version);
  }
  if (!is_made_of(name, "-")) fail("the kind {} has characters that no kind can have", quote(name));
  return nullptr;
}

Document last_applied(const Document& live) {
  try {
    return inspect::parse_document(live.annotation("kubectl.kubernetes.io/last-applied-configuration"));
  } catch (const Error&) {
    return {};
  }
}

// It was saved from the cluster and edited, and so is the whole object.
bool is_saved_copy(const Document& object) {
  return !object.uid().empty() || !object.resource_version().empty();
}

// Controllers apply labels too, and theirs stay.
bool is_from_manifest(const Document& managed_fields) {
  const std::string manager = managed_fields["manager"].text();
  const bool is_deployer =
      manager == "kubectl" || manager == "kustomize-controller" || manager.starts_with("argocd");
  return manager.contains("helm") || (is_deployer && managed_fields["operation"].text() == "Apply");
}

// The labels that go if the manifest does not have them: those that an earlier manifest had.
std::vector<std::string> replaced_labels(const Document& live, const Document& wanted) {
  std::vector<std::string> keys;
  for (const auto& [key, value] :
       (is_saved_copy(wanted) ? live : last_applied(live))["metadata"]["labels"].fields())
    keys.push_back(key);
  for (const Document& entry : live["metadata"]["managedFields"].items()) {
    if (!is_from_manifest(entry)) continue;
    for (const auto& [key, value] : entry["fieldsV1"]["f:metadata"]["f:labels"].fields()) {
      if (key.starts_with("f:")) keys.push_back(key.substr(2));
    }
  }
  return keys;
}

void relabel(kube::Labels& labels, const std::vector<std::string>& removed, const Document& wanted) {
  std::map<Symbol, Symbol> all(labels.begin(), labels.end());
  for (const std::string& key : removed) all.erase(key);
  if (wanted && !wanted.value().is_object()) fail("its labels have to be a mapping");
  for (const auto& field : wanted.object()) {
    const std::string key = field.key();
    all.erase(key);
    if (field.value().is_null()) continue;
    if (!field.value().is_string()) fail("its label {} has to be text; put it in quotes", quote(key));
    all[key] = as_text(field.value());
  }
  labels.assign(all.begin(), all.end());
}

Document template_of(const Document& workload) {
  return workload["spec"]["jobTemplate"].otherwise(workload)["spec"]["template"];
}

PodState pod_of(const Document& pod_template) {
  json::object pod;
  operators::copy_to(pod, "spec", pod_template["spec"]);
  return inspect::read_view<PodState>(pod);
}

template <class T>
void replace_some(std::vector<T>& items, const std::vector<T>& old_ones, const std::vector<T>& new_ones) {
  if (old_ones == new_ones) return;
  std::erase_if(items, [&](const T& each) { return contains(old_ones, each); });
  append(items, new_ones);
}

class ChangePlanner {
 public:
  ChangePlanner(inspect::Session& session, Change& change, bool deletes)
      : session_(session), change_(change), deletes_(deletes), schemas_(session) {}

  void take(json::object object) {
    const Document given(std::move(object));
    const kube::Resource* kind = kind_of(given);
    // A chart's tests and hooks come and go.
    if (kind == nullptr ||
        (!contains(kPolicyKinds, kind) && (deletes_ || !given.annotation("helm.sh/hook").empty()))) {
      ++change_.ignored[given["kind"].text()];
      return;
    }
    const std::string name = given.name().empty() && given["metadata"]["generateName"]
                                 ? given["metadata"]["generateName"].text() + "new"
                                 : given.name();
    const std::string name_space = !is_namespaced(*kind)        ? ""
                                   : given.name_space().empty() ? session_.name_space()
                                                                : given.name_space();
    for (const std::string& each : {name, name_space.empty() ? name : name_space}) {
      if (!network::is_plain_name(each) || each.starts_with('.'))
        fail("a {} has {} in its metadata", kind->kind,
             each.empty() ? "no name" : "the bad name " + quote(each));
    }
    const kube::Reference reference{kind, {name_space, name}};
    try {
      take(reference, given, session_.find(*kind, name_space, name));
    } catch (const Error& error) {
      fail("{}: {}", inspect::spoken(reference.str()), error.what());
    }
  }

 private:
  void take(const kube::Reference& reference, const Document& given, const Document& live) {
    const kube::Resource* kind = reference.resource;
    if (!live && (deletes_ || kind == &kube::kNodes)) {
      change_.warnings.push_back(
          {"absent", inspect::spoken(reference.str()) + " is not in the cluster.", {reference.str()}});
      return;
    }
    change_.objects[reference.str()] = deletes_ ? "delete" : live ? "update" : "create";
    if (is_namespaced(*kind)) add_namespace(reference.key.name_space.str());
    if (contains(kPolicyKinds, kind)) return take_policy(reference, given, live);
    if (!contains(kLabelledKinds, kind)) return take_workload(reference, given, live);
    const std::vector<std::string> removed = replaced_labels(live, given);
    const Document labels = given["metadata"]["labels"];
    ClusterState& after = change_.after;
    if (kind == &kube::kPods) {
      if (!live) add_pod(reference.key, {}, given);
      if (PodState* pod = lookup(after.pods, reference.key)) relabel(pod->traits.labels, removed, labels);
    } else if (kind == &kube::kNamespaces) {
      add_namespace(reference.key.name);
      kube::Labels& own = after.namespaces.at(reference.key).labels;
      relabel(own, removed, labels);
      relabel(own, {}, name_label(reference.key.name));
    } else if (network::Node* node = lookup(after.nodes, reference.key)) {
      relabel(node->labels, removed, labels);
      node->egress_assignable = kube::find_label(node->labels, "k8s.ovn.org/egress-assignable") != nullptr;
    }
  }

  static Document name_label(const std::string& name) {
    return Document(json::object{{"kubernetes.io/metadata.name", name}});
  }

  void add_namespace(const std::string& name) {
    network::Namespace view{{.name = name}};
    relabel(view.labels, {}, name_label(name));
    for (ClusterState* state : {&change_.before, &change_.after}) state->namespaces.emplace(view.key, view);
  }

  // It is in both states, so that the preview shows what the policies' change does to it.
  void add_pod(const kube::Key& key, const std::string& workload, const Document& pod_template) {
    PodState pod = pod_of(pod_template);
    pod.key = key;
    pod.workload = workload;
    relabel(pod.traits.labels, {}, pod_template["metadata"]["labels"]);
    if (pod.is_on_host_network) return;
    for (ClusterState* state : {&change_.before, &change_.after}) state->pods[key] = pod;
  }

  // What controllers and webhooks have added to its pods stays.
  void take_workload(const kube::Reference& reference, const Document& given, const Document& live) {
    const Document wanted = template_of(given);
    if (!wanted) return;
    const Document running = template_of(live);
    const Symbol workload = fmt::format("{}/{}", lower_case(reference.resource->kind), reference.key.name);
    const Symbol& name_space = reference.key.name_space;
    const auto is_its = [&](const auto& each) { return each.second.workload == workload; };
    if (std::ranges::none_of(kube::in_namespace(change_.after.pods, name_space), is_its))
      add_pod({name_space, workload.str()}, workload.str(), running.otherwise(wanted));
    if (!running) return;
    const PodState old_pod = pod_of(running);
    const PodState new_pod = pod_of(wanted);
    const auto removed =
        transformed(running["metadata"]["labels"].fields(), [](const auto& each) { return each.first; });
    for (const auto& each : kube::in_namespace(change_.after.pods, name_space)) {
      if (!is_its(each)) continue;
      PodState& pod = change_.after.pods.at(each.first);
      relabel(pod.traits.labels, removed, wanted["metadata"]["labels"]);
      replace_some(pod.traits.ports, old_pod.traits.ports, new_pod.traits.ports);
      replace_some(pod.declared, old_pod.declared, new_pod.declared);
    }
  }

  // The API server filled in policyTypes when the policy was created, and an apply does not undo that.
  void keep_policy_types(const kube::Reference& reference, const Document& given, const Document& live,
                         json::object& spec) {
    if (!live || spec.contains("policyTypes") || is_saved_copy(given) ||
        last_applied(live)["spec"]["policyTypes"])
      return;
    const Document types = live["spec"]["policyTypes"];
    const bool has_egress = !given["spec"]["egress"].items().empty();
    spec["policyTypes"] = types.value();
    if (contains(types.texts(), "Ingress") && contains(types.texts(), "Egress") == has_egress) return;
    change_.warnings.push_back(
        {"policy-types",
         fmt::format(
             "{} has no policyTypes in the file, so applying it keeps those in the cluster: {}. Write them out.",
             inspect::spoken(reference.str()), join(types.texts(), ", ")),
         {reference.str()}});
  }

  void take_policy(const kube::Reference& reference, const Document& given, const Document& live) {
    const kube::Resource* kind = reference.resource;
    const kube::Key& key = reference.key;
    json::object object = given.object();
    if (!deletes_) {
      schemas_.conform_spec(*kind, object);
      if ((kind == &network::kEgressFirewalls || kind == &network::kBaselineAdminNetworkPolicies) &&
          key.name != network::kOnlyName)
        fail("its name has to be {}", network::kOnlyName);
      if (kind == &kube::kNetworkPolicies) {
        check_network_policy(Document(object["spec"]));
        keep_policy_types(reference, given, live, object_at(object, "spec"));
      }
      object["metadata"] = {{"name", key.name},
                            {"namespace", key.name_space.str()},
                            {"creationTimestamp", live ? live.created_at() : kLatest}};
      object["status"] = live["status"].object();
    }
    ClusterState& after = change_.after;
    const kube::Key by_kind{kind->kind, key.name};
    if (kind == &kube::kNetworkPolicies) put<network::NetworkPolicy>(after.policies, key, object);
    if (kind == &network::kEgressFirewalls) put<network::EgressFirewall>(after.firewalls, key, object);
    if (kind == &network::kEgressIps) put<network::EgressIp>(after.egress_ips, key, object);
    if (kind == &network::kClusterNetworkPolicies)
      put<network::ClusterNetworkPolicy>(after.cluster_policies, by_kind, object);
    if (kind == &network::kAdminNetworkPolicies)
      put<network::AdminNetworkPolicy>(after.cluster_policies, by_kind, object);
    if (kind == &network::kBaselineAdminNetworkPolicies)
      put<network::BaselineAdminNetworkPolicy>(after.cluster_policies, by_kind, object);
  }

  template <class View, class Map>
  void put(Map& views, const kube::Key& key, const json::object& object) const {
    if (deletes_) return void(views.erase(key));
    View view = inspect::read_view<View>(object);
    if (!view.problem.empty()) throw Error(view.problem);
    views[key] = std::move(view);
  }

  inspect::Session& session_;
  Change& change_;
  bool deletes_;
  Schemas schemas_;
};

}  // namespace

Change plan_change(inspect::Session& session, ClusterState now, Manifests manifests, bool deletes) {
  Change change{.before = now, .after = std::move(now)};
  ChangePlanner planner(session, change, deletes);
  for (Manifest& manifest : manifests.objects) {
    try {
      planner.take(std::move(manifest.object));
    } catch (const Error& error) {
      fail("{}: {}", manifest.origin, error.what());
    }
  }
  for (const std::string& origin : manifests.others)
    change.warnings.push_back(
        {"no-kind", fmt::format("What begins at {} has no kind, and is left out.", origin)});
  return change;
}

}  // namespace ovenbird::preview
