#include "inspect/egress_problems.hpp"

#include "cluster/egress_plan.hpp"

namespace ovenbird::inspect {

// The cluster manager's own plan, made again here. Its Events do not last, and only it knows how probes fare.
std::map<std::string, std::map<std::string, std::string>> unheld_egress_ips(Session& session) {
  std::map<kube::Key, network::EgressIp> objects;
  for (const Document& object : session.list(network::kEgressIps))
    objects[{.name = object.name()}] = read_view<network::EgressIp>(object.object());
  if (objects.empty()) return {};
  network::AddressPlan plan;
  std::map<kube::Key, network::Node> nodes;
  for (const Document& node : session.nodes()) {
    const network::Node& view = nodes[{.name = node.name()}] = read_view<network::Node>(node.object());
    for (const Subnet& subnet : view.allocation.subnets) plan.pod_network.subnets.push_back({subnet});
  }

  std::map<std::string, std::map<std::string, std::string>> causes;
  for (const cluster::EgressDecision& decision : cluster::plan_among_ready(plan, nodes, objects)) {
    for (const std::string& text : decision.object->addresses) {
      const auto address = IpAddress::parse(text);
      if (contains(decision.object->items, address, &network::EgressIp::Item::address)) continue;
      const auto problem =
          std::ranges::find(decision.problems, address, &cluster::EgressDecision::Problem::address);
      causes[decision.object->key.name][text] =
          problem != decision.problems.end()
              ? problem->message
              : fmt::format(
                    "a node could hold {}, but it does not answer probes, or the cluster manager has not acted yet",
                    text);
    }
  }
  return causes;
}

}  // namespace ovenbird::inspect
