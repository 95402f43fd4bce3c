// After any history of changes, a zone has the same outputs as a new one with the same inputs.

#include <gmock/gmock.h>

#include <memory>

#include "unit/network/random_views.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

// One collection of the API, and the watch on it, which sometimes misses events until it lists again.
template <class View>
struct Collection {
  void put(kube::Store<View>& store, const View& view) {
    truth[view.key] = view;
    if (watched) store.put(view);
  }
  void erase(kube::Store<View>& store, const kube::Key& key) {
    truth.erase(key);
    if (watched) store.erase(key);
  }
  void relist(kube::Store<View>& store) {
    list_into(store, truth);
    watched = true;
  }

  std::map<kube::Key, View> truth;
  bool watched = false;
};

std::string owners_that_differ(const ovsdb::Desired& one, const ovsdb::Desired& other) {
  std::set<Symbol> owners;
  const auto compare = [&](const ovsdb::Desired& side, const ovsdb::Desired& rest) {
    side.visit_rows([&](const ovsdb::Uuid& uuid) {
      if (rest.find(uuid) == nullptr || *rest.find(uuid) != *side.find(uuid))
        owners.insert(side.find(uuid)->owner);
    });
    side.visit_members([&](const ovsdb::Member& member) {
      if (rest.find(member) == nullptr) owners.insert(*side.find(member));
    });
  };
  compare(one, other);
  compare(other, one);
  return join(owners, ", ");
}

class World : RandomViews {
 public:
  // `prepare` may add a feature to each zone.
  explicit World(
      unsigned seed, std::function<void(Zone&)> prepare = [](Zone&) {})
      : RandomViews(seed),
        config_(test_config(static_cast<GatewayMode>(seed % 3))),
        prepare_(std::move(prepare)) {
    // Limits so low that objects are often past them, and so many Services that their namespace is too.
    if (seed % 2 == 1) config_.limits.object = std::size_t{60} * (1 + seed / 2 % 6);
    for (int i = 0; seed % 4 == 1 && i < 6; ++i) {
      Service more = random_service();
      more.key.name = "more" + std::to_string(i);
      services_.truth[more.key] = more;
    }
    nodes_.truth[{.name = "here"}] = test_node("here", 2, 27);
    restart();
  }

  void step() {
    switch (pick(20)) {
      case 0: nodes_.put(live_->store<Node>(), random_peer()); break;
      case 1: nodes_.erase(live_->store<Node>(), {.name = name("peer", 4)}); break;
      case 2: change_self(); break;
      case 3:
      case 4: pods_.put(live_->store<Pod>(), random_pod()); break;
      case 5: pods_.erase(live_->store<Pod>(), {"shop", name("pod", 8)}); break;
      case 6:
      case 7: start_sandbox(); break;
      case 8: stop_sandbox({"shop", name("pod", 8)}); break;
      case 9:
      case 10: services_.put(live_->store<Service>(), random_service()); break;
      case 11: services_.erase(live_->store<Service>(), {"shop", name("service", 4)}); break;
      case 12:
      case 13: slices_.put(live_->store<EndpointSlice>(), random_slice()); break;
      case 14: slices_.erase(live_->store<EndpointSlice>(), {"shop", name("slice", 6)}); break;
      case 15: write_annotations(); break;
      case 16: change_host(); break;
      case 17: (chance() ? pods_.watched : chance() ? slices_.watched : nodes_.watched) = false; break;
      case 18: relist(); break;
      default:
        if (pick(6) == 0) restart();
    }
    if (chance()) change_selections();
    if (pick(4) == 0) change_controls();
    if (chance()) compile();
  }

  // What differs from a new zone, or nothing. The live zone gets no event on the way, which could make up for
  // one that it has missed.
  std::string difference() {
    compile();
    const LocalNode* node = live_->zone.node();
    if (node == nullptr) return {};
    const std::unique_ptr<TestZone> fresh = start_zone();
    copy_stores<Node, Namespace, Pod, ServiceCidr, Service, EndpointSlice, NetworkPolicy, EgressIp,
                ClusterNetworkPolicy, AdminNetworkPolicy, BaselineAdminNetworkPolicy, EgressFirewall,
                EgressQos, PodInterface>(*fresh);
    // Two things depend on the history by design: which free addresses pods got, and a deleted Node's
    // subnets.
    for (const auto& [attachment, allocation] : live_->zone.allocations.peek()) {
      if (live_->zone.pods.peek(attachment.pod) != nullptr)
        fresh->zone.allocations.set(attachment, allocation);
    }
    if (live_->zone.nodes.peek({.name = "here"}) == nullptr) {
      fresh->put(Node{
          .key = {.name = "here"}, .topology_zone = node->topology_zone, .allocation = node->allocation});
      fresh->zone.engine.run(Phase::setup);
      fresh->store<Node>().erase({.name = "here"});
    }
    fresh->zone.compile();
    const std::list<PodFeed> feeds = feed_what_it_needs(*fresh);

    std::string found;
    for (const auto database : {&TestZone::northbound, &TestZone::southbound, &TestZone::vswitch}) {
      if ((*live_).*database != (*fresh).*database)
        found += "rows of " + owners_that_differ((*live_).*database, (*fresh).*database) + "; ";
    }
    if (live_->zone.host.by_owner() != fresh->zone.host.by_owner()) found += "the host's needs; ";
    if (live_->flows() != fresh->flows() || live_->nftables() != fresh->nftables())
      found += "flows or rules; ";
    // An annotation that was written while its watch was away is missed until the next list.
    if (nodes_.watched && pods_.watched && live_->unwritten != fresh->unwritten) found += "annotations; ";
    return found;
  }

 private:
  template <class... Views>
  void copy_stores(TestZone& to) {
    (list_into(to.store<Views>(), live_->store<Views>().all()), ...);
  }

  // The live zone has every remote pod, so a need that is not declared shows as a difference.
  std::list<PodFeed> feed_what_it_needs(TestZone& to) const {
    const auto& pods = live_->remote_pods.all();
    // Which addresses are in use decides whether annotations are believed.
    for (RemotePod pod : pods | std::views::values) {
      pod.key = {"unselectable", pod.key.str()};
      if (!pod.is_only_annotated) to.put(pod);
    }
    std::list<PodFeed> feeds;
    for (std::size_t before = SIZE_MAX; std::exchange(before, feeds.size()) != feeds.size();) {
      for (const PodScope& scope : to.zone.remote_pods.scopes()) {
        if (contains(feeds, scope, &PodFeed::scope)) continue;
        const auto is_in_scope = [&](const RemotePod& pod) {
          return PodScope{scope.name_space}.covers({pod.key.name_space}) &&
                 scope.labels.matches(pod.traits.labels);
        };
        TestZone::list(feeds.emplace_back(to.zone.remote_pods, scope),
                       filtered(pods | std::views::values, is_in_scope));
      }
      to.zone.compile();
    }
    return feeds;
  }

  // With the inputs that come from the agent.
  std::unique_ptr<TestZone> start_zone() const {
    auto test = std::make_unique<TestZone>(config_, uplink_);
    prepare_(test->zone);
    set_agent_inputs(test->zone);
    for (const auto& [key, sandbox] : sandboxes_) test->zone.sandboxes.set(sandbox.attachment, sandbox);
    return test;
  }

  void set_agent_inputs(Zone& zone) const {
    zone.refused_owners.set(refused_);
    zone.ovs.set(OvsState{.chassis = chassis_,
                          .integration_bridge = {{&ovs::kBridge, ovsdb::Uuid::derive(chassis_)}}});
    zone.feature<EgressIps>().fenced.set(fenced_);
    zone.feature<Gateway>().next_cfg.set(next_cfg_);
    zone.feature<Gateway>().unreachable_networks.set(unreachable_);
    zone.feature<PodPorts>().at_connection_limit.set(Attachment::primary({"shop", "pod0"}), at_limit_);
  }

  void change_selections() {
    switch (pick(16)) {
      case 0:
      case 1: namespaces_.put(live_->store<Namespace>(), random_namespace()); break;
      case 2: namespaces_.erase(live_->store<Namespace>(), random_namespace().key); break;
      case 3: remote_pods_.erase(live_->store<RemotePod>(), random_remote_pod().key); break;
      case 4:
      case 5: policies_.put(live_->store<NetworkPolicy>(), random_policy()); break;
      case 6: policies_.erase(live_->store<NetworkPolicy>(), random_policy().key); break;
      case 7:
      case 8: egress_ips_.put(live_->store<EgressIp>(), random_egress_ip()); break;
      case 9: egress_ips_.erase(live_->store<EgressIp>(), random_egress_ip().key); break;
      case 10:
        (chance() ? remote_pods_.watched : chance() ? policies_.watched : namespaces_.watched) = false;
        break;
      case 11:
      case 12: change_agent_inputs(); break;
      default: remote_pods_.put(live_->store<RemotePod>(), random_remote_pod());
    }
  }

  template <class View>
  void put_or_erase(Collection<View>& collection, const View& view) {
    if (chance()) return collection.put(live_->store<View>(), view);
    collection.erase(live_->store<View>(), view.key);
  }

  void change_controls() {
    switch (pick(5)) {
      case 0: put_or_erase(firewalls_, random_firewall()); break;
      case 1: put_or_erase(qos_, random_qos()); break;
      case 2:
        put_or_erase(admin_policies_, random_cluster_policy<AdminNetworkPolicy>(kAdminNetworkPolicies));
        break;
      default:
        put_or_erase(cluster_policies_, random_cluster_policy<ClusterNetworkPolicy>(kClusterNetworkPolicies));
    }
  }

  void change_agent_inputs() {
    switch (pick(8)) {
      case 0: refused_.clear(); break;
      case 1: chassis_ = name("chassis", 2); break;
      case 2: ++next_cfg_; break;
      case 3: unreachable_ = {Subnet::from("198.51.100.0/24").at(pick(2))}; break;
      case 4: at_limit_ = at_limit_ ? std::nullopt : std::optional(true); break;
      case 5: fenced_ = {IpAddress::from("192.0.2.100").plus(pick(3))}; break;
      default:
        refused_ = {"Policies/shop", name("EgressIP/egress", 3), "EgressFirewall/shop",
                    name("Cluster/ClusterNetworkPolicy/policy", 3)};
    }
    set_agent_inputs(live_->zone);
  }

  void restart() {
    live_ = start_zone();
    nodes_.watched = pods_.watched = services_.watched = slices_.watched = service_cidrs_.watched = false;
    namespaces_.watched = remote_pods_.watched = policies_.watched = egress_ips_.watched = false;
    cluster_policies_.watched = admin_policies_.watched = firewalls_.watched = qos_.watched = false;
    if (chance()) relist();
  }

  void relist() {
    nodes_.relist(live_->store<Node>());
    pods_.relist(live_->store<Pod>());
    if (chance()) compile();
    services_.relist(live_->store<Service>());
    slices_.relist(live_->store<EndpointSlice>());
    service_cidrs_.relist(live_->store<ServiceCidr>());
    policies_.relist(live_->store<NetworkPolicy>());
    egress_ips_.relist(live_->store<EgressIp>());
    cluster_policies_.relist(live_->store<ClusterNetworkPolicy>());
    admin_policies_.relist(live_->store<AdminNetworkPolicy>());
    list_into(live_->store<BaselineAdminNetworkPolicy>(), {});
    list_into(live_->store<PodInterface>(), {});
    firewalls_.relist(live_->store<EgressFirewall>());
    qos_.relist(live_->store<EgressQos>());
    if (chance()) compile();
    namespaces_.relist(live_->store<Namespace>());
    remote_pods_.relist(live_->store<RemotePod>());
  }

  // No two holders ever have one address.
  void compile() {
    live_->zone.compile();
    std::map<Subnet, std::string> holders;
    const auto hold = [&](const PodAllocation& allocation) {
      for (const Subnet& address : allocation.assigned.addresses) {
        EXPECT_EQ(holders.try_emplace(Subnet::host(address.address), allocation.pod_uid).first->second,
                  allocation.pod_uid)
            << address.str();
      }
    };
    for (const auto& [key, sandbox] : sandboxes_) hold(sandbox.allocation);
    for (const auto& [key, pod] : live_->store<Pod>().all()) {
      if (const PodAllocation* allocation = live_->allocation(key)) hold(*allocation);
    }
  }

  void write_annotations() {
    for (const auto& [key, annotations] : std::exchange(live_->unwritten, {})) {
      if (const Pod* found = lookup(pods_.truth, key)) {
        Pod pod = *found;
        for (const auto& [name, value] : annotations) read_pod_annotation(name, value, pod);
        pods_.put(live_->store<Pod>(), pod);
      } else if (const Node* self = lookup(nodes_.truth, key)) {
        Node node = *self;
        node.agent_annotations_digest = 0;
        for (const auto& [name, value] : annotations) read_node_annotation(name, value, node);
        nodes_.put(live_->store<Node>(), node);
      }
    }
  }

  void change_self() {
    if (pick(4) == 0) return nodes_.erase(live_->store<Node>(), {.name = "here"});
    Node self = test_node("here", pick(8) == 0 ? 3 : 2, 27);
    self.topology_zone = name("zone", 2);
    nodes_.put(live_->store<Node>(), self);
  }

  void change_host() {
    uplink_ = test_uplink(config_.gateway_mode);
    if (chance()) {
      uplink_.host_addresses.push_back(Subnet::from("198.51.100.2/24"));
      uplink_.other_networks[Subnet::from("198.51.100.0/24")] = 3;
    }
    sort_unique(uplink_.host_addresses);
    live_->zone.uplink.set(uplink_);
    if (chance()) return;
    const Subnet range = Subnet::from(chance() ? "10.97.0.0/16" : "198.51.0.0/16");
    service_cidrs_.put(live_->store<ServiceCidr>(), {{.name = "more"}, {range}});
  }

  void start_sandbox() {
    compile();
    const kube::Key key{"shop", name("pod", 8)};
    const PodAllocation* allocation = live_->allocation(key);
    if (allocation == nullptr) return;
    sandboxes_[key] = live_->start_sandbox(key, "ovb-" + std::to_string(++serial_));
  }

  void stop_sandbox(const kube::Key& key) {
    sandboxes_.erase(key);
    live_->stop_sandbox(key);
  }

  Node random_peer() {
    Node peer = test_node(name("peer", 4), 2 + pick(6));
    peer.addresses = peer.encap_ips;
    peer.labels = labels();
    if (pick(5) == 0) peer.chassis.clear();
    if (pick(5) == 0) peer.problem = "malformed";
    return peer;
  }

  Pod random_pod() {
    const kube::Key key{"shop", name("pod", 8)};
    if (const Pod* running = lookup(pods_.truth, key); running != nullptr && chance()) {
      Pod changed = *running;
      changed.needs_port &= chance();
      changed.traits.labels = labels();
      return changed;
    }
    Pod pod = test_pod(key.name, std::to_string(++serial_));
    pod.traits = traits();
    if (pick(3) == 0) pod.bandwidth = {pick(2), pick(2)};
    if (pick(3) == 0) pod.host_ports.push_back({protocol(), std::nullopt, port(8000), 80});
    if (pick(3) == 0) {
      const Subnet claimed = Subnet::from(fmt::format("10.244.2.{}/27", pick(12)));
      pod.annotated[kDefaultNetwork] = {Mac::for_address(claimed.address), {claimed}};
    }
    return pod;
  }

  NodeConfig config_;
  std::function<void(Zone&)> prepare_;
  host::Uplink uplink_ = test_uplink(config_.gateway_mode);
  Collection<Node> nodes_;
  Collection<Pod> pods_;
  Collection<Service> services_;
  Collection<EndpointSlice> slices_;
  Collection<ServiceCidr> service_cidrs_;
  Collection<Namespace> namespaces_;
  Collection<RemotePod> remote_pods_;
  Collection<NetworkPolicy> policies_;
  Collection<EgressIp> egress_ips_;
  Collection<ClusterNetworkPolicy> cluster_policies_;
  Collection<AdminNetworkPolicy> admin_policies_;
  Collection<EgressFirewall> firewalls_;
  Collection<EgressQos> qos_;
  std::map<kube::Key, Sandbox> sandboxes_;
  std::set<std::string> refused_;
  std::string chassis_ = "here-chassis";
  std::set<IpAddress> fenced_;
  std::int64_t next_cfg_ = 0;
  std::vector<Subnet> unreachable_;
  std::optional<bool> at_limit_;
  std::unique_ptr<TestZone> live_;
  int serial_ = 0;
};

#ifdef __SANITIZE_ADDRESS__
constexpr unsigned kHistories = 30;  // Each takes over a second there.
#else
constexpr unsigned kHistories = 120;
#endif

std::string first_difference(const std::function<void(Zone&)>& prepare, unsigned first_seed,
                             unsigned histories) {
  for (unsigned seed = first_seed; seed < first_seed + histories; ++seed) {
    World world(seed, prepare);
    for (int step = 1; step <= 300; ++step) {
      world.step();
      if (const std::string found = step % 10 == 0 ? world.difference() : ""; !found.empty())
        return fmt::format("seed {}, step {}: {}", seed, step, found);
    }
  }
  return {};
}

// In parts, which run side by side.
constexpr unsigned kParts = 2;
class Histories : public testing::TestWithParam<unsigned> {};

TEST_P(Histories, IncrementalStateEqualsAFullRecompute) {
  EXPECT_EQ(first_difference([](Zone&) {}, GetParam(), kHistories / kParts), "");
}
INSTANTIATE_TEST_SUITE_P(Recompute, Histories, testing::Range(0U, kHistories, kHistories / kParts));

// Each pod's row depends on its Node, and only with `records_read` does the engine know that.
template <bool records_read>
struct ZoneNames : Feature {
  ZoneNames(Model& model, ClusterPods& /*pods*/) {
    model.northbound({"Broken/"})
        .for_each(model.pods)
        .translate([&](const kube::Key& key, Inputs& in, Outputs& out) {
          const Node* self =
              records_read ? model.nodes.find(in, model.node_key()) : model.nodes.peek(model.node_key());
          if (self != nullptr && model.pods.find(in, key) != nullptr)
            out.rows.add(nb::kAddressSet, self->topology_zone.str());
        });
  }
};

TEST(Recompute, ADependencyThatIsNotRecordedIsFound) {
  EXPECT_EQ(first_difference(&Zone::add<ZoneNames<true>>, 0, 2), "");
  EXPECT_THAT(first_difference(&Zone::add<ZoneNames<false>>, 0, 2), testing::HasSubstr("rows of Broken/"));
}

}  // namespace
}  // namespace ovenbird::network
