#include "inspect/check/cases.hpp"

namespace ovenbird::inspect {
namespace {

class Planner {
 public:
  Planner(const TestSetup& setup, Family family, std::vector<Case>& cases)
      : setup_(setup), family_(family), cases_(cases) {}

  void plan() {
    const std::vector<TestNode>& test_nodes = setup_.test_nodes;
    for (const TestNode& here : test_nodes) {
      from_ = &here;
      between_pods();
      to_outside();
    }
    for (std::size_t at = 0; at < std::min<std::size_t>(test_nodes.size(), 2); ++at) {
      from_ = &test_nodes[at];
      const TestNode* other = test_nodes.size() > 1 ? &test_nodes[1 - at] : nullptr;
      to_services(other);
      from_outside(other);
    }
    with_egress_ip();
  }

 private:
  static constexpr const char* kOneNode = "it takes a second node";

  IpAddress node_address(const TestNode& test_node) const {
    return address_in(addresses_of_node(test_node.node), family_);
  }
  SocketAddress at_pod(const Document& pod) const {
    return {address_in(addresses_of_pod(pod), family_), setup_.port};
  }

  SocketAddress listed(const Document& addresses) const {
    for (const std::string& text : addresses.texts()) {
      if (const auto address = IpAddress::parse(text); address && address->family() == family_)
        return {*address, setup_.port};
    }
    return {IpAddress(family_)};
  }
  SocketAddress cluster_ip(const Document& service) const { return listed(service["spec"]["clusterIPs"]); }

  SocketAddress node_port(const TestNode& test_node, const Document& service) const {
    const std::vector<Document> ports = service["spec"]["ports"].items();
    if (ports.empty() || cluster_ip(service).port == 0) return {IpAddress(family_)};
    return {node_address(test_node), static_cast<std::uint16_t>(ports[0]["nodePort"].number())};
  }

  // One that the pod has to answer.
  Case& add(const char* flow, const char* title, const SocketAddress& target, const TestNode& there,
            const Document& pod, const std::string& skipped = {}) {
    Case& added = cases_.emplace_back(
        Case{flow, title, from_->node.name(), there.node.name(), {.target = target, .name = pod.name()}});
    added.skipped = !skipped.empty()                                    ? skipped
                    : target.port == 0 && !setup_.no_node_ports.empty() ? setup_.no_node_ports
                    : target.port == 0 || target.address.is_unspecified()
                        ? fmt::format("there is no {} address to try", family_name(family_))
                        : "";
    return added;
  }
  Case& skip(const char* flow, const char* title, const std::string& why) {
    return add(flow, title, {IpAddress(family_)}, *from_, {}, why);
  }
  void add_full_size(const char* title, const SocketAddress& target, const TestNode& there,
                     const std::string& skipped = {}) {
    add("MTU", title, target, there, {}, skipped).attempt.kind = Attempt::Kind::full_size;
  }

  void between_pods() {
    for (const TestNode& there : setup_.test_nodes) {
      const bool is_near = &there == from_;
      add(is_near ? "E1" : "E2", is_near ? "Pod to pod, same node" : "Pod to pod, other node",
          at_pod(there.server), there, there.server)
          .attempt.source = own_;
      add_full_size(is_near ? "Full-size packets, same node" : "Full-size packets through the tunnel",
                    at_pod(there.server), there);
      if (there.to_server)
        add("E3", "Pod to ClusterIP", cluster_ip(there.to_server), there, there.server).attempt.source = own_;
    }
    if (setup_.test_nodes.size() == 1) skip("E2", "Pod to pod, other node", kOneNode);
    const Document service = setup_.test_nodes.front().to_server;
    Case& dns = add("DNS", "A Service's name resolves", cluster_ip(service), *from_, service,
                    setup_.has_dns ? "" : "kube-system has no DNS Service");
    dns.attempt.kind = Attempt::Kind::look_up;
  }

  void to_services(const TestNode* other) {
    const TestNode& here = *from_;
    const TestNode& there = other != nullptr ? *other : here;
    const std::string alone = other != nullptr ? "" : kOneNode;
    const std::string& no_host = setup_.no_host_servers;
    const std::string& no_far_host = other != nullptr ? no_host : alone;
    add("E4", "Pod to external IP", listed(there.by_address["spec"]["externalIPs"]), there, there.server,
        setup_.no_external_ips)
        .attempt.source = own_;
    add("E5", "Pod to its node's NodePort", node_port(here, here.to_server), here, here.server)
        .attempt.source = own_;
    Case& far = add("E6", "Pod to another node's NodePort", node_port(there, there.to_server), there,
                    there.server, alone);
    far.attempt.source = own_;
    far.attempt.hides_source = true;
    add("E7", "Pod to ClusterIP, backend on its host", cluster_ip(here.to_host), here, here.host_server,
        no_host)
        .attempt.source = own_;
    add("E8", "Pod to ClusterIP, backend on another host", cluster_ip(there.to_host), there,
        there.host_server, no_far_host)
        .attempt.source = node_address(here);
    add("E9", "Pod to NodePort, backend on its host", node_port(here, here.to_host), here, here.host_server,
        no_host)
        .attempt.source = own_;
    add("E10", "Pod to NodePort, backend on another host", node_port(here, there.to_host), there,
        there.host_server, no_far_host)
        .attempt.source = node_address(here);
    add_full_size("Full-size packets to a Service", cluster_ip(there.to_server), there);
    add_full_size("Full-size packets to another host", at_pod(there.host_server), there, no_far_host);
  }

  static std::string unless_mode(const TestNode& test_node, bool shared) {
    return test_node.is_shared() == shared ? "" : "the gateway mode is " + test_node.mode();
  }

  Case& add_outward(const char* flow, const char* title, std::string skipped) {
    const bool is_known = setup_.outside && setup_.outside->family() == family_;
    if (skipped.empty() && !is_known)
      skipped = setup_.outside ? "the server outside is of the other family"
                               : "name a server outside with --external";
    Case& added =
        add(flow, title, is_known ? *setup_.outside : SocketAddress{IpAddress(family_)}, *from_, {}, skipped);
    added.target.clear();
    added.attempt.kind = Attempt::Kind::connection;
    return added;
  }

  void to_outside() {
    add_outward("G1", "Pod to outside, shared gateway", unless_mode(*from_, true));
    add_outward("G2", "Pod to outside, local gateway", unless_mode(*from_, false));
  }

  void with_egress_ip() {
    const bool has_one = setup_.egress_ip && setup_.egress_ip->family() == family_;
    const std::string none = has_one            ? ""
                             : setup_.egress_ip ? "the egress IP is of the other family"
                                                : "give a free address with --egress-ip";
    const auto is_holder = [&](const TestNode& test_node) {
      return test_node.node.name() == setup_.egress_node;
    };
    const auto holder = std::ranges::find_if(setup_.test_nodes, is_holder);
    const auto other = std::ranges::find_if_not(setup_.test_nodes, is_holder);
    const auto uplink =
        holder == setup_.test_nodes.end()
            ? std::nullopt
            : Subnet::parse(
                  ovn_annotation(holder->node, "node-primary-ifaddr")[by_family(family_, "ipv4", "ipv6")]
                      .text());
    const bool on_uplink = !uplink || !has_one || uplink->contains(*setup_.egress_ip);
    const auto add_egress = [&](const char* flow, const char* title, auto test_node, bool wants_uplink) {
      from_ = test_node != setup_.test_nodes.end() ? &*test_node : &setup_.test_nodes.front();
      Case& added = add_outward(flow, title,
                                !has_one                               ? none
                                : test_node == setup_.test_nodes.end() ? "it takes another node"
                                : wants_uplink == on_uplink            ? ""
                                                            : "the egress IP is on another network");
      added.role = Role::egress_ip;
      added.attempt.source = setup_.egress_ip;
    };
    add_egress("G3", "Egress IP on the pod's node", holder, true);
    add_egress("G4", "Egress IP on its second NIC", holder, false);
    add_egress("G7", "Egress IP on another node", other, true);
    add_egress("G8", "Egress IP on another node's second NIC", other, false);
    from_ = &setup_.test_nodes.front();
    const TestNode& there = setup_.test_nodes[setup_.test_nodes.size() > 1 ? 1 : 0];
    for (const bool shared : {true, false}) {
      std::string skipped = unless_mode(*from_, shared);
      for (const std::string& why :
           {none, std::string(&there == from_ ? kOneNode : ""), setup_.no_host_servers}) {
        if (skipped.empty()) skipped = why;
      }
      Case& added = add(
          shared ? "G5" : "G6",
          shared ? "Egress IP's pod to a node, shared gateway" : "Egress IP's pod to a node, local gateway",
          at_pod(there.host_server), there, there.host_server, skipped);
      added.role = Role::egress_ip;
      added.attempt.source = node_address(*from_);
    }
  }

  void from_outside(const TestNode* other) {
    const TestNode& here = *from_;
    const auto add_inward = [&](const char* flow, const char* title, bool shared, const SocketAddress& entry,
                                const TestNode* backend, bool hides_source, const std::string& missing = {}) {
      std::string skipped = unless_mode(here, shared);
      if (skipped.empty() && !setup_.own_address[family_])
        skipped = setup_.no_host_servers.empty()
                      ? fmt::format("this machine does not reach the nodes from outside by {}",
                                    family_name(family_))
                      : setup_.no_host_servers;
      if (skipped.empty()) skipped = backend == nullptr ? kOneNode : missing;
      Case& added = add(flow, title, entry, here, backend != nullptr ? backend->server : Document(), skipped);
      added.client.clear();
      added.attempt.source = setup_.own_address[family_];
      added.attempt.hides_source = hides_source;
    };
    const SocketAddress to_near = node_port(here, here.to_server);
    const SocketAddress to_far = node_port(here, (other != nullptr ? *other : here).to_server);
    add_inward("I1", "Outside to NodePort, shared gateway", true, to_near, &here, true);
    add_inward("I2", "The same, backend on another node", true, to_far, other, true);
    add_inward("I3", "Outside to NodePort, local gateway", false, to_near, &here, true);
    add_inward("I4", "The same, backend on another node", false, to_far, other, true);
    add_inward("I5", "Local traffic policy, shared gateway", true, node_port(here, here.to_local), &here,
               false);
    add_inward("I6", "Local traffic policy, local gateway", false, node_port(here, here.to_local), &here,
               false);
    add_inward("I7", "The same, without node ports", false,
               {node_address(here), static_cast<std::uint16_t>(setup_.port + 1)}, &here, false,
               setup_.no_external_ips);
  }

  const TestSetup& setup_;
  Family family_;
  std::vector<Case>& cases_;
  const TestNode* from_ = nullptr;
  IpAddress own_{family_};
};

}  // namespace

std::string TestNode::mode() const {
  return ovn_annotation(node, "l3-gateway-config")["default"]["mode"].text("shared");
}

IpAddress address_in(const std::vector<IpAddress>& addresses, Family family) {
  const IpAddress* address = first_of(addresses, family);
  return address != nullptr ? *address : IpAddress(family);
}

std::vector<Case> plan_cases(const TestSetup& setup) {
  std::vector<Case> cases;
  for (const Family family : setup.families) Planner(setup, family, cases).plan();
  return cases;
}

}  // namespace ovenbird::inspect
