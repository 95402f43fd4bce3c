// Whatever has happened to a zone, it ends up as one that is computed afresh from the same inputs.

#include <gtest/gtest.h>

#include <memory>

#include "network/bridge.hpp"
#include "network/firewall.hpp"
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
  explicit World(unsigned seed)
      : RandomViews(seed), config_(test_config(static_cast<GatewayMode>(seed % 3))) {
    // So low that these objects are often past them.
    if (seed % 2 == 1) config_.limits.object = std::size_t{60} * (1 + seed / 2 % 6);
    nodes_.truth[{.name = "here"}] = test_node("here", 2, 27);
    restart();
  }

  void step() {
    Zone& zone = live_->zone;
    switch (pick(20)) {
      case 0: nodes_.put(zone.nodes, random_peer()); break;
      case 1: nodes_.erase(zone.nodes, {.name = name("peer", 4)}); break;
      case 2: change_self(); break;
      case 3:
      case 4: pods_.put(zone.pods, random_pod()); break;
      case 5: pods_.erase(zone.pods, {"shop", name("pod", 8)}); break;
      case 6:
      case 7: start_sandbox(); break;
      case 8: stop_sandbox({"shop", name("pod", 8)}); break;
      case 9:
      case 10: services_.put(zone.services, random_service()); break;
      case 11: services_.erase(zone.services, {"shop", name("service", 4)}); break;
      case 12:
      case 13: slices_.put(zone.slices, random_slice()); break;
      case 14: slices_.erase(zone.slices, {"shop", name("slice", 6)}); break;
      case 15: write_annotations(); break;
      case 16: change_host(); break;
      case 17: (chance() ? pods_.watched : chance() ? slices_.watched : nodes_.watched) = false; break;
      case 18: relist(); break;
      default:
        if (pick(3) == 0) restart();
    }
    if (chance()) change_guards();
    if (chance()) compile();
  }

  void expect_same_as_fresh() {
    if (!nodes_.truth.contains({.name = "here"})) nodes_.truth[{.name = "here"}] = test_node("here", 2, 27);
    relist();
    compile();
    write_annotations();
    compile();
    const std::unique_ptr<TestZone> old = std::move(live_);
    restart();
    relist();
    compile();

    EXPECT_TRUE(old->northbound == live_->northbound)
        << owners_that_differ(old->northbound, live_->northbound);
    EXPECT_TRUE(old->southbound == live_->southbound)
        << owners_that_differ(old->southbound, live_->southbound);
    EXPECT_TRUE(old->vswitch == live_->vswitch) << owners_that_differ(old->vswitch, live_->vswitch);
    EXPECT_TRUE(old->zone.host_needs() == live_->zone.host_needs());
    EXPECT_EQ(host_text(old->zone), host_text(live_->zone));
    for (const TestZone* zone : {old.get(), live_.get()}) {
      for (const auto& [key, annotations] : zone->unwritten)
        ADD_FAILURE() << key.str() << " lacks annotations";
    }
  }

 private:
  static std::string host_text(const Zone& zone) {
    return bridge_flows(*zone.site(), {1, 2}, zone.entries(), zone.host_egress()) +
           firewall_table(*zone.site(), zone.entries(), zone.host_egress());
  }

  void change_guards() {
    Guards& guards = live_->zone.guards();
    switch (pick(15)) {
      case 0:
      case 1: namespaces_.put(guards.namespaces, {{.name = name_space()}, labels()}); break;
      case 2: namespaces_.erase(guards.namespaces, {.name = name_space()}); break;
      case 3: remote_pods_.erase(guards.remote_pods, random_remote_pod().key); break;
      case 4:
      case 5: policies_.put(guards.policies, random_policy()); break;
      case 6: policies_.erase(guards.policies, random_policy().key); break;
      case 7:
      case 8: egress_ips_.put(guards.egress_ips, random_egress_ip()); break;
      case 9: egress_ips_.erase(guards.egress_ips, random_egress_ip().key); break;
      case 10:
        (chance() ? remote_pods_.watched : chance() ? policies_.watched : namespaces_.watched) = false;
        break;
      case 11: change_refusals(); break;
      default: remote_pods_.put(guards.remote_pods, random_remote_pod());
    }
  }

  void change_refusals() {
    refused_.clear();
    if (chance()) refused_ = {"Policies/shop", name("EgressIP/egress", 3)};
    live_->zone.guards().set_refused(refused_);
  }

  void restart() {
    live_ = std::make_unique<TestZone>(config_, uplink_);
    live_->zone.guards().set_refused(refused_);
    for (const auto& [key, sandbox] : sandboxes_) live_->zone.put_sandbox(sandbox);
    nodes_.watched = pods_.watched = services_.watched = slices_.watched = service_cidrs_.watched = false;
    namespaces_.watched = remote_pods_.watched = policies_.watched = egress_ips_.watched = false;
    if (chance()) relist();
  }

  void relist() {
    nodes_.relist(live_->zone.nodes);
    pods_.relist(live_->zone.pods);
    if (chance()) compile();
    services_.relist(live_->zone.services);
    slices_.relist(live_->zone.slices);
    service_cidrs_.relist(live_->zone.service_cidrs);
    Guards& guards = live_->zone.guards();
    policies_.relist(guards.policies);
    egress_ips_.relist(guards.egress_ips);
    if (chance()) compile();
    namespaces_.relist(guards.namespaces);
    remote_pods_.relist(guards.remote_pods);
  }

  // No two holders ever have one address.
  void compile() {
    live_->zone.compile();
    std::map<Subnet, std::string> holders;
    const auto hold = [&](const Lease& lease) {
      for (const Subnet& address : lease.held.addresses) {
        EXPECT_EQ(holders.try_emplace(Subnet::host(address.address), lease.pod_uid).first->second,
                  lease.pod_uid)
            << address.str();
      }
    };
    for (const auto& [key, sandbox] : sandboxes_) hold(sandbox.lease);
    for (const auto& [key, pod] : live_->zone.pods.all()) {
      if (const Lease* lease = live_->zone.addresses().lease(key)) hold(*lease);
    }
  }

  void write_annotations() {
    for (const auto& [key, annotations] : std::exchange(live_->unwritten, {})) {
      if (const Pod* found = lookup(pods_.truth, key)) {
        Pod pod = *found;
        for (const auto& [name, value] : annotations) read_pod_annotation(name, value, pod);
        pods_.put(live_->zone.pods, pod);
      } else if (const Node* self = lookup(nodes_.truth, key)) {
        Node node = *self;
        node.agent_annotations_digest = 0;
        for (const auto& [name, value] : annotations) read_node_annotation(name, value, node);
        nodes_.put(live_->zone.nodes, node);
      }
    }
  }

  void change_self() {
    if (pick(4) == 0) return nodes_.erase(live_->zone.nodes, {.name = "here"});
    Node self = test_node("here", pick(8) == 0 ? 3 : 2, 27);
    self.topology_zone = name("zone", 2);
    nodes_.put(live_->zone.nodes, self);
  }

  void change_host() {
    uplink_ = test_uplink(config_.gateway_mode);
    if (chance()) {
      uplink_.host_addresses.push_back(Subnet::from("198.51.100.2/24"));
      uplink_.other_networks[Subnet::from("198.51.100.0/24")] = 3;
    }
    sort_unique(uplink_.host_addresses);
    live_->zone.set_uplink(uplink_);
    if (chance()) return;
    const Subnet range = Subnet::from(chance() ? "10.97.0.0/16" : "198.51.0.0/16");
    service_cidrs_.put(live_->zone.service_cidrs, {{.name = "more"}, {range}});
  }

  void start_sandbox() {
    compile();
    const kube::Key key{"shop", name("pod", 8)};
    const Lease* lease = live_->zone.addresses().lease(key);
    if (lease == nullptr) return;
    sandboxes_[key] = {.veth = "ovb-" + std::to_string(++serial_), .pod = key, .lease = *lease};
    live_->zone.put_sandbox(sandboxes_[key]);
  }

  void stop_sandbox(const kube::Key& key) {
    sandboxes_.erase(key);
    live_->zone.erase_sandbox(key);
  }

  Node random_peer() {
    Node peer = test_node(name("peer", 4), 2 + pick(6));
    peer.addresses = peer.encap_ips;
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
    if (pick(3) == 0) pod.host_ports.push_back({protocol(), std::nullopt, port(8000), 80});
    if (pick(3) == 0) {
      const Subnet claimed = Subnet::from(fmt::format("10.244.2.{}/27", pick(12)));
      pod.annotated = {Mac::for_address(claimed.address), {claimed}};
    }
    return pod;
  }

  NodeConfig config_;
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
  std::map<kube::Key, Sandbox> sandboxes_;
  std::set<std::string> refused_;
  std::unique_ptr<TestZone> live_;
  int serial_ = 0;
};

#ifdef __SANITIZE_ADDRESS__
constexpr unsigned kHistories = 30;  // Each takes over a second there.
#else
constexpr unsigned kHistories = 120;
#endif

TEST(Recompute, IncrementalStateEqualsAFullRecompute) {
  for (unsigned seed = 0; seed < kHistories && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    World world(seed);
    for (int round = 0; round < 4; ++round) {
      for (int i = 0; i < 80; ++i) world.step();
      world.expect_same_as_fresh();
    }
  }
}

}  // namespace
}  // namespace ovenbird::network
