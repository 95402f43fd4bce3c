#include "network/guards.hpp"

#include <ranges>

#include "network/policy.hpp"

namespace ovenbird::network {

using kube::in_namespace;
using kube::key_of;

// Of one namespace at a time, so that its Events do not crowd out those of others.
constexpr std::size_t kMostReported = 20;

Guards::Guards(const NodeConfig& config, const kube::Store<Node>& nodes, const kube::Store<Pod>& pods,
               const AddressBook& addresses, Outputs outputs)
    : namespaces(
          [this](const Namespace* before, const Namespace* after) {
            peer_counts_.on_namespace(before, after, dirty_namespaces_);
            on_namespace(key_of(before, after).name);
          },
          outputs.on_synced),
      remote_pods(
          [this](const RemotePod* before, const RemotePod* after) {
            remote_addresses_.on_pod(before, after, dirty_pods_);
            peer_counts_.on_pod(before, after, dirty_namespaces_);
            outputs_.on_dirty();
          },
          outputs.on_synced),
      policies(
          [this](const NetworkPolicy* before, const NetworkPolicy* after) {
            dirty_namespaces_.insert(key_of(before, after).name_space);
            outputs_.on_dirty();
          },
          outputs.on_synced),
      egress_ips([this](const EgressIp* before, const EgressIp* after) { on_egress_ip(before, after); },
                 outputs.on_synced),
      config_(config),
      pods_(pods),
      addresses_(addresses),
      outputs_(std::move(outputs)),
      remote_addresses_(nodes),
      peer_counts_(namespaces, pods, remote_pods),
      peers_(config.plan.families()),
      egress_(egress_ips, nodes, outputs_.forget) {}

bool Guards::synced() const {
  return namespaces.synced() && remote_pods.synced() && policies.synced() && egress_ips.synced();
}

void Guards::set_doubted(std::set<IpAddress> addresses) {
  egress_.set_doubted(std::move(addresses));
  outputs_.on_dirty();
}

void Guards::set_refused(std::set<std::string> owners) {
  if (std::exchange(refused_, std::move(owners)) == refused_) return;
  mark_local_namespaces();
  outputs_.on_dirty();
}

void Guards::set_reporter(bool is_reporter) {
  if (std::exchange(is_reporter_, is_reporter) || !is_reporter) return;
  for (const auto& [key, policy] : policies.all()) dirty_namespaces_.insert(key.name_space);
}

void Guards::mark_local_namespaces() {
  for (const auto& [key, pod] : pods_.all()) dirty_namespaces_.insert(key.name_space);
  for (const auto& [key, sandbox] : addresses_.sandboxes()) dirty_namespaces_.insert(key.name_space);
}

void Guards::on_pod(const kube::Key& key) {
  dirty_pods_.insert(key);
  dirty_namespaces_.insert(key.name_space);
}

void Guards::on_node(const std::string& name) {
  egress_.mark_held_by(name);
  remote_addresses_.on_node(name, dirty_pods_);
}

// The zone marks its own pods.
void Guards::on_site() {
  egress_.mark_all();
  for (const auto& [key, egress] : egress_ips.all()) {
    if (egress.item_on(config_.name) != nullptr) mark_pods(egress.selection);
  }
}

void Guards::on_namespace(const Symbol& name) {
  mark_pods(name);
  dirty_namespaces_.insert(name);
  outputs_.on_dirty();
}

void Guards::on_egress_ip(const EgressIp* before, const EgressIp* after) {
  egress_.mark(key_of(before, after).name);
  outputs_.on_dirty();
  const auto for_pods = [this](const EgressIp& egress) {
    const EgressIp::Item* item = egress.item_on(config_.name);
    return std::tuple(egress.selection, egress.families, item != nullptr ? item->address : IpAddress());
  };
  if (before != nullptr && after != nullptr && for_pods(*before) == for_pods(*after)) return;
  if (!refused_.empty()) mark_local_namespaces();
  for (const EgressIp* side : {before, after}) {
    if (side != nullptr) mark_pods(side->selection);
  }
  for (const auto& [key, sandbox] : addresses_.sandboxes()) {
    if (const auto pod = local_subject(key); pod && pod->traits == nullptr) on_pod(key);
  }
}

void Guards::mark_pods(const Symbol& name_space, const kube::Selector& labels) {
  dirty_pods_.merge(local_keys(name_space));
  for (const auto& [key, pod] : in_namespace(remote_pods.all(), name_space)) {
    if (labels.matches(pod.traits.labels)) dirty_pods_.insert(key);
  }
}

void Guards::mark_pods(const PodSelection& selection) {
  if (!selection.name_space.empty()) {
    mark_pods(selection.name_space, selection.pods);
    return;
  }
  for (const auto& [key, name_space] : namespaces.all()) {
    if (selection.namespaces.matches(name_space.labels)) mark_pods(Symbol(key.name), selection.pods);
  }
}

const kube::Labels* Guards::labels_of(const Symbol& name_space) const {
  const Namespace* found = namespaces.find({.name = name_space.str()});
  return found != nullptr ? &found->labels : nullptr;
}

std::set<kube::Key> Guards::local_keys(const Symbol& name_space) const {
  std::set<kube::Key> keys;
  for (const auto& [key, pod] : in_namespace(pods_.all(), name_space)) keys.insert(key);
  for (const auto& [key, sandbox] : in_namespace(addresses_.sandboxes(), name_space)) keys.insert(key);
  return keys;
}

std::optional<Subject> Guards::local_subject(const kube::Key& key) const {
  const Lease* lease = addresses_.lease(key);
  if (lease == nullptr) return std::nullopt;
  const Pod* pod = pods_.find(key);
  Subject subject{.key = &key,
                  .namespace_labels = labels_of(key.name_space),
                  .traits = pod != nullptr && pod->runtime_uid == lease->pod_uid ? &pod->traits : nullptr,
                  .is_local = true};
  for (const Subnet& own : lease->held.addresses) subject.addresses.push_back(own.address);
  return subject;
}

// Policies name sets, pods fill them, and what a port's name stands for in those pods goes back to the
// policies.
void Guards::compile(const Site& site) {
  while (!dirty_namespaces_.empty() || !dirty_pods_.empty()) {
    for (const Symbol& name : std::exchange(dirty_namespaces_, {})) compile_namespace(site, name);
    for (const kube::Key& key : std::exchange(dirty_pods_, {})) compile_pod(site, key);
    peers_.flush([this](ovsdb::Rows rows) { outputs_.replace(std::move(rows), {}); }, dirty_namespaces_);
  }
  egress_.flush(site, outputs_.replace);
}

void Guards::compile_namespace(const Site& site, const Symbol& name) {
  ovsdb::Rows rows(owner_of_policies(name));
  std::vector<const NetworkPolicy*> own;
  for (const auto& [key, policy] : in_namespace(policies.all(), name)) own.push_back(&policy);
  const std::set<kube::Key> keys = local_keys(name);
  std::vector<Subject> pods;
  for (const kube::Key& key : keys) {
    auto pod = local_subject(key);
    if (!pod) continue;
    // A pod that was deleted by force runs on for a moment, and its labels are gone.
    const auto has_egress_ip = [&](Family family) { return !egress_.objects_of(*pod, family).empty(); };
    if (pod->traits == nullptr &&
        (!own.empty() || std::ranges::any_of(site.plan().families(), has_egress_ip)))
      add_quarantine(key, rows);
    pods.push_back(std::move(*pod));
  }
  const PolicyAdmission admission = admit_policies(site, name, own, pods, peer_counts_, is_reporter_);
  report(own, admission);
  add_isolation("limit", admission.past_limit, rows);
  for (const PodSelection& moved : peers_.ask(name, add_policies(site, admission.admitted, peers_, rows)))
    mark_pods(moved);
  outputs_.replace(std::move(rows), {});
  compile_refused(site, name, pods, admission);
}

void Guards::report(const std::vector<const NetworkPolicy*>& own, const PolicyAdmission& admission) const {
  for (const auto& [policy, reason] :
       admission.reasons | std::views::reverse | std::views::take(kMostReported)) {
    outputs_.warn(policy->reference(), "LimitExceeded",
                  reason + ", so it isolates its pods and allows nothing; see docs/limits.md");
  }
  for (const NetworkPolicy* policy : own) {
    if (is_reporter_ && !policy->problem.empty())
      outputs_.warn(policy->reference(), "Unreadable", policy->problem);
  }
}

void Guards::compile_refused(const Site& site, const Symbol& name, const std::vector<Subject>& pods,
                             const PolicyAdmission& admission) const {
  ovsdb::Rows rows("Refused/" + name.str());
  if (refused_.contains(owner_of_policies(name))) {
    add_isolation("refused", admission.admitted, rows);
    add_isolation("refused", admission.past_limit, rows);
  }
  for (const Subject& pod : refused_.empty() ? std::span<const Subject>() : pods) {
    if (pod.traits == nullptr && refused_.contains(owner_of_policies(name))) add_quarantine(*pod.key, rows);
    for (const Family family : site.plan().families()) {
      for (const EgressIp* egress : egress_.objects_of(pod, family)) {
        if (refused_.contains(egress_owner(egress->key.name))) bar_from_outside(pod, family, rows);
      }
    }
  }
  outputs_.replace(std::move(rows), {});
}

// A StatefulSet's pod that moves is here and elsewhere for a moment.
void Guards::compile_pod(const Site& site, const kube::Key& key) {
  std::vector<Subject> subjects;
  if (auto local = local_subject(key)) subjects.push_back(std::move(*local));
  if (const RemotePod* pod = remote_pods.find(key))
    subjects.push_back(
        {&key, labels_of(key.name_space), &pod->traits, remote_addresses_.of(*pod, site.plan())});
  ovsdb::Rows rows(owner_of_pod(key));
  HostEgress host;
  peers_.place(key, subjects, rows);
  egress_.place(site, key, subjects, addresses_.sandboxes().contains(key), rows, host);
  outputs_.replace(std::move(rows), std::move(host));
}

bool Guards::is_guarded(const kube::Key& key) const {
  const Pod* pod = pods_.find(key);
  return pod == nullptr || egress_.is_placed(key) ||
         std::ranges::any_of(
             in_namespace(policies.all(), key.name_space) | std::views::values,
             [&](const NetworkPolicy& policy) { return policy.pods.matches(pod->traits.labels); });
}

std::vector<std::string> Guards::owners_guarding(const kube::Key& key) const {
  std::vector<std::string> owners = {owner_of_policies(key.name_space), owner_of_pod(key)};
  const auto pod = local_subject(key);
  if (!pod) return owners;
  for (const Family family : config_.plan.families()) {
    for (const EgressIp* egress : egress_.objects_of(*pod, family))
      owners.push_back(egress_owner(egress->key.name));
  }
  return owners;
}

std::string Guards::undecided(const kube::Key& key) const {
  return labels_of(key.name_space) == nullptr
             ? fmt::format("the API server shows no namespace {}", key.name_space.str())
             : "";
}

}  // namespace ovenbird::network
