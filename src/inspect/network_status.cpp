#include "inspect/network_status.hpp"

#include <set>

#include "network/api/network_config.hpp"

namespace ovenbird::inspect {
namespace {

struct NetworkUse {
  network::SecondaryNetwork network;
  std::set<kube::Key> pods, waiting;
  std::set<Symbol> nodes;
  std::string problem;
};

}  // namespace

json::array network_status(const std::function<std::vector<Document>(const kube::Resource&)>& list) {
  std::map<kube::Key, NetworkUse> uses;
  for (const Document& each : list(network::kPodInterfaces)) {
    const auto interface = network::PodInterface::from(each.object());
    if (interface.is_foreign || interface.is_ending) continue;
    NetworkUse& use = uses[interface.request.definition];
    (interface.grant ? use.pods : use.waiting).insert(interface.pod);
    if (!interface.message.empty()) use.problem = interface.message.str();
    if (!interface.grant) continue;
    use.network = interface.grant->network;
    use.nodes.insert(interface.node);
  }
  for (const Document& each : list(network::kAttachmentDefinitions)) {
    const kube::Key key{each.name_space(), each.name()};
    try {
      network::NetworkConfig::parse(each["spec"]["config"].text(), key);
    } catch (const Error& error) {
      uses[key].problem = error.what();
    }
  }
  for (const auto* kind :
       {&network::kUserNetworks, &network::kClusterUserNetworks, &network::kNeutronNetworks}) {
    for (const Document& each : list(*kind)) {
      for (const Document& condition : each["status"]["conditions"].items()) {
        if (condition["status"].text() == "False")
          uses[{each.name_space(), each.name()}].problem = condition["message"].text();
      }
    }
  }

  json::array all;
  for (const auto& [key, use] : uses) {
    json::object entry{{"name", key.str()},
                       {"subnets", text_array(use.network.subnets)},
                       {"pods", std::ssize(use.pods)},
                       {"waiting", std::ssize(use.waiting)},
                       {"nodes", std::ssize(use.nodes)}};
    if (!use.pods.empty()) entry["topology"] = topology_name(use.network.topology);
    operators::set_text(entry, "problem", use.problem);
    all.emplace_back(std::move(entry));
  }
  return all;
}

}  // namespace ovenbird::inspect
