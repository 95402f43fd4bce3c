// Whatever has happened to a zone, it ends up as one that is computed afresh from the same inputs.

#include <gtest/gtest.h>

#include <memory>
#include <random>

#include "network/bridge.hpp"
#include "network/firewall.hpp"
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

class World {
 public:
  explicit World(unsigned seed)
      : random_(seed), config_(test_config(seed % 2 == 0 ? GatewayMode::shared : GatewayMode::local)) {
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

    EXPECT_TRUE(old->northbound == live_->northbound);
    EXPECT_TRUE(old->southbound == live_->southbound);
    EXPECT_TRUE(old->vswitch == live_->vswitch);
    EXPECT_TRUE(old->zone.host_needs() == live_->zone.host_needs());
    EXPECT_EQ(host_text(old->zone), host_text(live_->zone));
    for (const TestZone* zone : {old.get(), live_.get()}) {
      for (const auto& [key, annotations] : zone->unwritten)
        ADD_FAILURE() << key.str() << " lacks annotations";
    }
  }

 private:
  static std::string host_text(const Zone& zone) {
    return bridge_flows(*zone.site(), {1, 2}, zone.entries()) + firewall_table(*zone.site(), zone.entries());
  }

  int pick(int count) { return static_cast<int>(random_() % count); }
  bool chance() { return pick(2) == 0; }
  std::string name(const char* kind, int count) { return kind + std::to_string(pick(count)); }
  std::uint16_t port(int base) { return static_cast<std::uint16_t>(base + pick(2)); }
  Protocol protocol() {
    return std::array{Protocol::tcp, Protocol::tcp, Protocol::udp, Protocol::sctp}[pick(4)];
  }

  void restart() {
    live_ = std::make_unique<TestZone>(config_, uplink_);
    for (const auto& [key, sandbox] : sandboxes_) live_->zone.put_sandbox(sandbox);
    nodes_.watched = pods_.watched = services_.watched = slices_.watched = false;
    if (chance()) relist();
  }

  void relist() {
    nodes_.relist(live_->zone.nodes);
    pods_.relist(live_->zone.pods);
    if (chance()) compile();
    services_.relist(live_->zone.services);
    slices_.relist(live_->zone.slices);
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
    uplink_ = test_uplink();
    if (chance()) uplink_.host_addresses.push_back(Subnet::from("198.51.100.2/24"));
    sort_unique(uplink_.host_addresses);
    live_->zone.set_uplink(uplink_);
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
    if (pick(5) == 0) peer.chassis.clear();
    if (pick(5) == 0) peer.problem = "malformed";
    return peer;
  }

  Pod random_pod() {
    const kube::Key key{"shop", name("pod", 8)};
    if (const Pod* running = lookup(pods_.truth, key); running != nullptr && chance()) {
      Pod finished = *running;
      finished.needs_port = false;
      return finished;
    }
    Pod pod = test_pod(key.name, std::to_string(++serial_));
    if (pick(3) == 0) pod.host_ports.push_back({protocol(), std::nullopt, port(8000), 80});
    if (pick(3) == 0) {
      const Subnet claimed = Subnet::from(fmt::format("10.244.2.{}/27", pick(12)));
      pod.annotated = {Mac::for_address(claimed.address), {claimed}};
    }
    return pod;
  }

  Service random_service() {
    const int number = pick(4);
    Service service{.key = {"shop", "service" + std::to_string(number)},
                    .cluster_ips = {IpAddress::from("10.96.0.1").plus(number)},
                    .external_policy_local = chance(),
                    .internal_policy_local = pick(4) == 0,
                    .affinity_seconds = 60 * pick(2)};
    if (chance()) service.cluster_ips.push_back(IpAddress::from("fd00:96::1").plus(number));
    if (chance()) service.external_ips.push_back(IpAddress::from("203.0.113.1").plus(pick(2)));
    if (chance()) service.load_balancer_ips.push_back(IpAddress::from("203.0.113.10").plus(number));
    if (pick(4) == 0) service.source_ranges = {Subnet::from("198.18.0.0/15")};
    if (service.external_policy_local) service.health_check_port = 32000 + number;
    for (int i = pick(2); i < 2; ++i) {
      service.ports.push_back({"port" + std::to_string(i), protocol(), static_cast<std::uint16_t>(80 + i),
                               static_cast<std::uint16_t>(chance() ? 0 : 30000 + 2 * number + i)});
    }
    return service;
  }

  EndpointSlice random_slice() {
    EndpointSlice slice{.key = {"shop", name("slice", 6)}, .service = name("service", 4)};
    for (int i = 0; i < 4; ++i) slice.ports.push_back({name("port", 2), protocol(), port(8080)});
    const char* first = std::array{"10.244.2.3", "fd00:244:0:2::3", "192.0.2.2"}[pick(3)];
    for (int i = pick(4); i > 0; --i) {
      slice.endpoints.push_back({IpAddress::from(first).plus(pick(3)),
                                 pick(4) != 0,
                                 pick(4) != 0,
                                 chance(),
                                 chance() ? "here" : "peer0",
                                 {name("zone", 2)}});
    }
    return slice;
  }

  std::mt19937 random_;
  NodeConfig config_;
  host::Uplink uplink_ = test_uplink();
  Collection<Node> nodes_;
  Collection<Pod> pods_;
  Collection<Service> services_;
  Collection<EndpointSlice> slices_;
  std::map<kube::Key, Sandbox> sandboxes_;
  std::unique_ptr<TestZone> live_;
  int serial_ = 0;
};

TEST(Recompute, IncrementalStateEqualsAFullRecompute) {
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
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
