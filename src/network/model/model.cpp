#include "network/model/model.hpp"

namespace ovenbird::network {
namespace {

std::string allocation_problem(const AddressPlan& plan, const Node& node) {
  if (!node.problem.empty()) return node.problem;
  for (const Family family : plan.families()) {
    const Subnet* subnet = first_of(node.allocation.subnets, family);
    if (subnet == nullptr)
      return fmt::format("the cluster manager has not given it an {} subnet", family_name(family));
    if (!plan.is_node_subnet(*subnet))
      return fmt::format("its subnet {} is not a part of --cluster-subnets", *subnet);
  }
  if (node.allocation.id == 0) return "the cluster manager has not given it an id";
  return node.allocation.id > plan.last_node_id() ? "its id does not fit in the join and transit subnets"
                                                  : "";
}

}  // namespace

Model::Model(NodeConfig node_config, host::Uplink first_uplink, Sinks output_sinks)
    : config(std::move(node_config)),
      sinks(std::move(output_sinks)),
      pods(engine, {"local-pods", &kube::kPods, "", "spec.nodeName=" + config.name}),
      nodes(engine, {"nodes", &kube::kNodes}),
      namespaces(engine, {.name = "namespaces", .resource = &kube::kNamespaces, .restricts_pods = true}),
      service_cidrs(engine, {"servicecidrs", &kServiceCidrs, "", "", std::chrono::minutes(10)}),
      uplink(engine, std::move(first_uplink)) {
  engine.add(Phase::setup, [this](const kube::Key&, Inputs& in) {
    if (service_cidrs.synced(in))
      service_ranges.set(find_service_ranges(config.plan, uplink.get(in), service_cidrs.all(in)));
  });
  engine.add(Phase::setup, [this](const kube::Key&, Inputs& in) { derive_node(in); });
  engine.add(Phase::derive, [this](const kube::Key&, Inputs& in) {
    in.read_all(nodes);
    reporter_.set(node_key(), is_reporter() ? std::optional(true) : std::nullopt);
  });
  engine.add(Phase::derive, [this](const kube::Key&, Inputs& in) {
    in.read_all(node_);
    in.read_all(uplink);
    ++host.revision;
  });
  failures_.on_erase = [this](const std::string&) { failures_source_.changed(); };
  report_ignored(pods, kube::kPods, true);
  report_ignored(namespaces, kube::kNamespaces);
}

void Model::report_failure(Inputs& in, const kube::Reference& policy, std::string_view reason,
                           const std::string& message) {
  sinks.warn(policy, reason, message);
  if (std::exchange(failures_.read(in, policy.str()).first, message) != message) failures_source_.changed();
}

PolicyFailures Model::policy_failures(Inputs& in) const {
  // Every node watches the annotation that these go into.
  constexpr std::ptrdiff_t kMostFailures = 500;
  constexpr std::size_t kMostCauses = 20;
  in.read_all(failures_source_);
  PolicyFailures found;
  for (const auto& [policy, topic] : failures_.entries | std::views::take(kMostFailures))
    found.emplace(policy, found.size() < kMostCauses ? topic.state : "see its Events");
  return found;
}

void Model::derive_node(Inputs& in) {
  if (!engine.synced(in)) return;
  const Node* self = nodes.find(in, node_key());
  const bool usable = self != nullptr && allocation_problem(config.plan, *self).empty();
  const ServiceRanges& ranges = *service_ranges.get(in);
  const std::optional<LocalNode>& last = node_.peek();
  if (!usable && !last) return;
  LocalNode now{&config,
                usable ? self->allocation : last->allocation,
                self != nullptr ? self->topology_zone : last->topology_zone,
                ranges.without_cluster_ips(uplink.get(in)),
                ovs.get(in)->chassis,
                ranges.ranges};
  // The host's routes may change all the time, and no row depends on them.
  now.uplink.routes.clear();
  node_.set(std::move(now));
}

std::string Model::waiting_for() const {
  if (!ovs.peek()) return "the Open vSwitch database has not been read yet";
  if (Inputs untracked;
      !engine.synced(untracked) || remote_pods.missing() != nullptr || !engine.has_listed_demands())
    return "the API server has not been read yet";
  const Node* self = nodes.peek(node_key());
  if (self == nullptr) return fmt::format("there is no Node named {}", config.name);
  const std::string problem = allocation_problem(config.plan, *self);
  return problem.empty() ? "the zone is being built" : fmt::format("Node {}: {}", config.name, problem);
}

bool Model::is_reporter() const {
  for (const auto& [key, each] : nodes.peek()) {
    if (key.name == config.name) return true;
    if (each.ready && !each.chassis.empty()) return false;
  }
  return true;
}

Owners& Model::owners(const OwnerKind& kind, const RowSink& sink, Phase phase) {
  Owners& found = owners_[{&sink, kind.prefix}];
  const auto run = [this, kind, &sink, &found](const kube::Key& key, Inputs& in) {
    Outputs out{ovsdb::Rows(kind.name(key))};
    for (const Owners::Translator& translate : found.translators_) translate(key, in, out);
    if (&sink == &sinks.northbound) host.set(out.rows.owner, std::move(out.host));
    sink(std::move(out.rows));
  };
  if (found.stage_ == nullptr) found.stage_ = &engine.add(phase, run, kind.scope);
  return found;
}

void Model::compile() {
  if (!ovs.peek()) return;
  engine.run(Phase::setup);
  if (!node_.peek()) return;
  engine.run(Phase::translate);
  is_first_translation_ = false;
  remote_pods.derive_scopes();
  if (is_starting_ && remote_pods.missing() == nullptr && engine.has_listed_demands()) is_starting_ = false;
}

}  // namespace ovenbird::network
