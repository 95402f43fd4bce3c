#include "network/zone.hpp"

#include "network/annotations.hpp"
#include "network/peers.hpp"
#include "network/pods.hpp"
#include "network/service_ranges.hpp"
#include "network/services.hpp"
#include "network/topology.hpp"

namespace ovenbird::network {
namespace {

using kube::key_of;

template <class Map>
void mark_all(std::set<kube::Key>& dirty, const Map& objects) {
  for (const auto& [key, object] : objects) dirty.insert(key);
}

}  // namespace

Zone::Zone(NodeConfig config, host::Uplink uplink, Outputs outputs)
    : nodes([this](const Node* before, const Node* after) { on_annotated(dirty_nodes_, before, after); },
            [this] { mark_self(); }),
      pods([this](const Pod* before, const Pod* after) { on_pod(before, after); },
           [this] {
             mark_all(dirty_pods_, pods.all());
             mark_self();
           }),
      services([this](const Service* before,
                      const Service* after) { mark(dirty_services_, key_of(before, after)); },
               [this] { mark_self(); }),
      slices([this](const EndpointSlice* before, const EndpointSlice* after) { on_slice(before, after); },
             [this] { mark_self(); }),
      service_cidrs([this](const ServiceCidr*, const ServiceCidr*) { mark_self(); }, [this] { mark_self(); }),
      config_(std::move(config)),
      outputs_(std::move(outputs)),
      uplink_(std::move(uplink)),
      guards_(config_, nodes, pods, addresses_,
              {.on_dirty = outputs_.on_dirty,
               .on_synced = [this] { mark_self(); },
               .replace =
                   [this](ovsdb::Rows rows, HostEgress egress) {
                     set_host_needs(rows.owner, {.egress = std::move(egress)});
                     outputs_.northbound(std::move(rows));
                   },
               .forget = [this](const host::FlowPattern& pattern) { forget(pattern); },
               .warn = outputs_.warn}) {}

void Zone::mark(std::set<kube::Key>& dirty, const kube::Key& key) {
  dirty.insert(key);
  outputs_.on_dirty();
}

void Zone::mark_self() {
  self_dirty_ = true;
  outputs_.on_dirty();
}

template <class View>
void Zone::on_annotated(std::set<kube::Key>& dirty, const View* before, const View* after) {
  if (after == nullptr) outputs_.annotate(before->reference(), {});
  mark(dirty, key_of(before, after));
}

// Each new pod comes a second time, with the annotation that it was given here.
void Zone::on_pod(const Pod* before, const Pod* after) {
  guards_.on_pod(before, after);
  if (before == nullptr || after == nullptr || before->uid != after->uid)
    outputs_.on_pod(key_of(before, after), after != nullptr);
  const Lease* lease = before != nullptr && after != nullptr ? addresses_.lease(after->key) : nullptr;
  if (lease != nullptr && after->annotated == lease->held) {
    Pod expected = *before;
    expected.annotated = lease->held;
    if (expected == *after) return outputs_.annotate(after->reference(), {});
  }
  on_annotated(dirty_pods_, before, after);
}

void Zone::on_slice(const EndpointSlice* before, const EndpointSlice* after) {
  if (before != nullptr) {
    const auto indexed = slices_by_service_.find(before->service_key());
    indexed->second.erase(before->key.name);
    if (indexed->second.empty()) slices_by_service_.erase(indexed);
    mark(dirty_services_, before->service_key());
  }
  if (after != nullptr) {
    slices_by_service_[after->service_key()].insert(after->key.name);
    mark(dirty_services_, after->service_key());
  }
}

void Zone::set_uplink(host::Uplink uplink) {
  if (uplink == uplink_) return;
  uplink_ = std::move(uplink);
  mark_self();
}

void Zone::set_vswitch(VSwitchFacts facts) {
  if (facts == vswitch_) return;
  vswitch_ = std::move(facts);
  mark_all(dirty_sandboxes_, addresses_.sandboxes());
  mark_self();
}

void Zone::set_unreachable_networks(std::vector<Subnet> networks) {
  if (std::exchange(unreachable_networks_, std::move(networks)) != unreachable_networks_) mark_self();
}

void Zone::set_earlier_udp_paths(std::set<UdpPath> paths) {
  earlier_udp_paths_ = std::move(paths);
  outputs_.on_dirty();
}

void Zone::set_pods_at_connection_limit(std::set<kube::Key> keys) {
  std::vector<kube::Key> changed;
  std::ranges::set_symmetric_difference(keys, at_connection_limit_, std::back_inserter(changed));
  for (const kube::Key& key : changed) mark(dirty_pods_, key);
  at_connection_limit_ = std::move(keys);
}

void Zone::set_next_cfg(std::int64_t number) {
  if (std::exchange(next_cfg_, number) != number) mark_self();
}

void Zone::put_sandbox(Sandbox sandbox) {
  mark(dirty_sandboxes_, sandbox.pod);
  mark(dirty_pods_, sandbox.pod);
  addresses_.put_sandbox(std::move(sandbox));
}

void Zone::erase_sandbox(const kube::Key& pod) {
  mark(dirty_sandboxes_, pod);
  mark(dirty_pods_, pod);
  addresses_.erase_sandbox(pod);
}

void Zone::compile() {
  if (!vswitch_) return;
  self_dirty_ |= dirty_nodes_.erase({.name = config_.name}) > 0;
  if (std::exchange(self_dirty_, false)) compile_self();
  for (const kube::Key& key : std::exchange(dirty_sandboxes_, {})) compile_sandbox(key);
  if (!site_) return;

  for (const kube::Key& key : std::exchange(dirty_nodes_, {})) compile_peer(key);
  addresses_.refresh(dirty_pods_, pods,
                     [this](const Pod& pod, std::string_view reason, const std::string& message) {
                       outputs_.warn(pod.reference(), reason, message);
                     });
  compile_pods_and_services();
  guards_.set_reporter(is_reporter());
  guards_.compile(*site_);
  udp_paths_.take_over(std::exchange(earlier_udp_paths_, {}), outputs_.forget);
  running_ = true;
}

void Zone::compile_pods_and_services() {
  while (!dirty_pods_.empty() || !dirty_services_.empty()) {
    for (const kube::Key& key : std::exchange(dirty_pods_, {})) compile_pod(key);
    for (const kube::Key& key : std::exchange(dirty_services_, {})) compile_service(key);
    for (const auto& [key, is_pod] : budget_.settle()) (is_pod ? dirty_pods_ : dirty_services_).insert(key);
  }
}

std::optional<std::size_t> Zone::claim(const ServiceBudget::Claimant& who, const Symbol& created,
                                       FlowDemand demand) {
  const auto grant = budget_.ask(who, created, demand);
  if (!grant) (who.is_pod ? dirty_pods_ : dirty_services_).insert(who.key);
  return grant;
}

bool Zone::is_reporter() const {
  for (const auto& [key, node] : nodes.all()) {
    if (key.name == config_.name) return true;
    if (node.ready && !node.chassis.empty()) return false;
  }
  return true;
}

int Zone::rank_of(const std::string& owner) {
  return owner == kTopologyOwner ? 0 : owner.starts_with("Pod/") ? 2 : 1;
}

bool Zone::synced() const {
  return nodes.synced() && pods.synced() && services.synced() && slices.synced() && service_cidrs.synced() &&
         guards_.synced();
}

std::string Zone::allocation_problem(const Node& node) const {
  if (!node.problem.empty()) return node.problem;
  for (const Family family : config_.plan.families()) {
    const Subnet* subnet = first_of(node.allocation.subnets, family);
    if (subnet == nullptr)
      return fmt::format("the cluster manager has not given it an {} subnet", family_name(family));
    if (!config_.plan.is_node_subnet(*subnet))
      return fmt::format("its subnet {} is not a part of --cluster-subnets", *subnet);
  }
  if (node.allocation.id == 0) return "the cluster manager has not given it an id";
  return node.allocation.id > config_.plan.last_node_id()
             ? "its id does not fit in the join and transit subnets"
             : "";
}

std::string Zone::waiting_for() const {
  if (!vswitch_) return "the Open vSwitch database has not been read yet";
  if (!synced()) return "the API server has not been read yet";
  const Node* self = nodes.find({.name = config_.name});
  if (self == nullptr) return fmt::format("there is no Node named {}", config_.name);
  const std::string problem = allocation_problem(*self);
  return problem.empty() ? "the zone is being built" : fmt::format("Node {}: {}", config_.name, problem);
}

void Zone::compile_self() {
  outputs_.vswitch(uplink_rows(config_, uplink_, *vswitch_, next_cfg_));
  if (!service_cidrs.synced()) return;
  auto [ranges, problem] = find_service_ranges(config_.plan, uplink_, service_cidrs);
  host::Uplink uplink = uplink_;
  // A ClusterIP that the host holds is no way to reach the host.
  std::erase_if(uplink.host_addresses,
                [&ranges = ranges](const Subnet& own) { return any_contains(ranges, own.address); });
  const Node* self = nodes.find({.name = config_.name});
  if (self != nullptr) {
    const kube::Annotations wanted =
        agent_annotations(config_, uplink, vswitch_->chassis, unreachable_networks_);
    outputs_.annotate(self->reference(),
                      digest(wanted) == self->agent_annotations_digest ? kube::Annotations() : wanted);
    if (!problem.empty()) outputs_.warn(self->reference(), "ServiceRangeUnusable", problem);
  }
  if (synced()) update_site(self, std::move(uplink), std::move(ranges));
  if (site_) outputs_.vswitch(management_port_rows(*site_, *vswitch_));
}

void Zone::update_site(const Node* self, host::Uplink uplink, std::vector<Subnet> service_ranges) {
  const bool usable = self != nullptr && allocation_problem(*self).empty();
  if (!usable && !site_) return;
  const Site site{&config_,
                  usable ? self->allocation : site_->allocation,
                  self != nullptr ? self->topology_zone : site_->topology_zone,
                  std::move(uplink),
                  vswitch_->chassis,
                  std::move(service_ranges)};
  if (site == site_) return;
  ++host_revision_;
  // The host's routes may change all the time, and only the bridge's flows follow them.
  if (site_) site_->uplink.routes = site.uplink.routes;
  if (site == site_) return;
  site_ = site;
  outputs_.northbound(topology_rows(site));
  addresses_.set_subnets(site.per_family([&](Family family) { return site.subnet(family); }));
  mark_all(dirty_nodes_, nodes.all());
  mark_all(dirty_pods_, pods.all());
  mark_all(dirty_pods_, addresses_.sandboxes());
  mark_all(dirty_services_, services.all());
  guards_.on_site();
}

void Zone::compile_peer(const kube::Key& key) {
  const std::string owner = "Node/" + key.name;
  ovsdb::Rows northbound(owner);
  ovsdb::Rows southbound(owner);
  HostNeeds needs;
  const Node* peer = key.name != config_.name ? nodes.find(key) : nullptr;
  if (const IpAddress* endpoint = peer != nullptr ? tunnel_endpoint(*site_, *peer) : nullptr) {
    add_peer(*site_, *peer, northbound, southbound);
    if (config_.datapath == Datapath::userspace) needs.tunnel_endpoint = *endpoint;
  }
  if (peer != nullptr) add_peer_addresses(*site_, *peer, northbound, needs);
  guards_.on_node(key.name);
  outputs_.northbound(std::move(northbound));
  outputs_.southbound(std::move(southbound));
  set_host_needs(owner, std::move(needs));
}

void Zone::compile_sandbox(const kube::Key& key) {
  ovsdb::Rows rows(pod_owner(key));
  if (const Sandbox* sandbox = lookup(addresses_.sandboxes(), key))
    add_sandbox_port(*sandbox, *vswitch_, rows);
  outputs_.vswitch(std::move(rows));
}

void Zone::compile_pod(const kube::Key& key) {
  const Lease* lease = addresses_.lease(key);
  const Pod* pod = pods.find(key);
  const bool is_served = pod != nullptr && lease != nullptr && pod->needs_port;
  const std::span<const HostPort> host_ports = is_served ? pod->host_ports : std::span<const HostPort>();
  const std::size_t asked = std::min(host_ports.size() * host_port_flows(*site_), config_.limits.object);
  const auto flows = claim({key, true}, {}, {asked, asked});
  if (!flows) return;
  ovsdb::Rows rows(pod_owner(key));
  HostNeeds needs;
  guards_.on_pod(key);
  if (lease != nullptr) add_pod_port(*site_, key, *lease, rows);
  if (lease != nullptr && at_connection_limit_.contains(key)) drop_new_connections(key, rows);
  if (pod != nullptr) {
    kube::Annotations missing;
    if (is_served) {
      const std::size_t served = *flows / host_port_flows(*site_);
      add_host_ports(*site_, key, host_ports.first(served), *lease, rows, needs);
      if (served < host_ports.size()) {
        outputs_.warn(pod->reference(), "LimitExceeded",
                      fmt::format("only the first {} of its {} host ports are served; see docs/limits.md",
                                  served, host_ports.size()));
      }
      if (pod->annotated != lease->held)
        missing = pod_annotations(lease->held, pod_routes(*site_, lease->held));
      if (!pod->problem.empty())
        outputs_.warn(pod->reference(), "MalformedAnnotation", pod->problem + "; it is written anew");
    }
    outputs_.annotate(pod->reference(), missing);
  }
  set_host_needs(rows.owner, std::move(needs));
  outputs_.northbound(std::move(rows));
}

void Zone::compile_service(const kube::Key& key) {
  ovsdb::Rows rows("Service/" + key.str());
  HostNeeds needs;
  if (const Service* service = services.find(key)) {
    std::vector<const EndpointSlice*> its_slices;
    if (const auto* names = lookup(slices_by_service_, key)) {
      for (const std::string& name : *names) its_slices.push_back(slices.find({key.name_space, name}));
    }
    ServicePlan plan(*site_, *service, its_slices);
    const FlowDemand demand = plan.demand();
    const auto flows = claim({key}, service->created, demand);
    if (!flows) return;
    plan.shrink_to(*flows);
    add_service(*site_, *service, plan, its_slices, rows, needs);
    if (!service->problem.empty() && is_reporter())
      outputs_.warn(service->reference(), "AddressSkipped", service->problem);
    if (const std::string omissions = plan.omissions(); !omissions.empty() && is_reporter()) {
      outputs_.warn(service->reference(), "LimitExceeded",
                    fmt::format("{} past what a node carries, so {}; see docs/limits.md",
                                *flows < demand.full ? "its namespace's Services are" : "it is", omissions));
    }
  } else {
    claim({key}, {}, {});
  }
  set_host_needs(rows.owner, std::move(needs));
  outputs_.northbound(std::move(rows));
}

void Zone::set_host_needs(const std::string& owner, HostNeeds needs) {
  udp_paths_.set(*site_, owner, std::exchange(needs.udp_paths, {}),
                 [this](const auto& pattern) { forget(pattern); });
  const HostNeeds nothing;
  const HostNeeds* before = lookup(host_needs_, owner);
  if (needs == (before != nullptr ? *before : nothing)) return;
  ++host_revision_;
  if (needs == nothing) {
    host_needs_.erase(owner);
  } else {
    host_needs_[owner] = std::move(needs);
  }
}

void Zone::forget(const host::FlowPattern& pattern) const {
  if (running_) {
    outputs_.forget(pattern);
  } else if (const IpAddress& pod = pattern.flow.from; !pod.is_unspecified()) {
    // Most pods had their egress IP before this process began, and only the others' flows have the node's
    // address.
    outputs_.forget({{.from = pod, .seen_from = site_->node_address(pod.family())}, pattern.zone});
  }
}

HostEgress Zone::host_egress() const {
  HostEgress all;
  for (const auto& [owner, needs] : host_needs_) {
    all.held.insert(needs.egress.held.begin(), needs.egress.held.end());
    all.pods.insert(needs.egress.pods.begin(), needs.egress.pods.end());
    all.nodes.insert(needs.egress.nodes.begin(), needs.egress.nodes.end());
  }
  if (all.pods.empty()) all.nodes.clear();
  return all;
}

std::set<host::EgressAddress> Zone::held_egress_ips() const {
  std::set<host::EgressAddress> held;
  const std::string prefix = egress_owner("");
  for (auto at = host_needs_.lower_bound(prefix); at != host_needs_.end() && at->first.starts_with(prefix);
       ++at)
    held.insert(at->second.egress.held.begin(), at->second.egress.held.end());
  return held;
}

std::vector<const Entry*> Zone::entries() const {
  std::vector<const Entry*> distinct;
  std::set<std::pair<Protocol, SocketAddress>> seen;
  for (const auto& [owner, needs] : host_needs_) {
    for (const Entry& entry : needs.entries) {
      if (seen.emplace(entry.protocol, entry.address).second) distinct.push_back(&entry);
    }
  }
  return distinct;
}

}  // namespace ovenbird::network
