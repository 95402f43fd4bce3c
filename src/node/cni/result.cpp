#include "node/cni/result.hpp"

#include <algorithm>

#include "base/containers.hpp"

namespace ovenbird::node {
namespace {

bool lists(const json::object& result, const char* list, const char* key, const Subnet& subnet) {
  return std::ranges::any_of(find_array(result, {list}), [&](const json::value& item) {
    return Subnet::parse(find_text(as_object(item), {key})) == subnet;
  });
}

}  // namespace

json::object add_result(const cni::Request& request, const host::PodLink& link, const Mac& host_mac) {
  json::object result = request.previous_result;
  json::array interfaces = find_array(result, {"interfaces"});
  json::array ips = find_array(result, {"ips"});
  json::array routes = find_array(result, {"routes"});

  interfaces.push_back({{"name", link.host_name}, {"mac", host_mac.str()}});
  json::object inside{{"name", link.pod_name}, {"mac", link.mac.str()}, {"sandbox", request.netns}};
  if (request.version >= "1.1.0") inside["mtu"] = link.mtu;
  interfaces.emplace_back(std::move(inside));
  for (const Subnet& address : link.addresses) {
    json::object ip{{"address", address.str()}, {"interface", interfaces.size() - 1}};
    for (const host::PodLink::Path& route : link.routes) {
      if (address.contains(route.gateway)) ip.emplace("gateway", route.gateway.str());
    }
    if (request.version < "1.0.0") ip["version"] = by_family(address.family(), "4", "6");
    ips.emplace_back(std::move(ip));
  }
  for (const host::PodLink::Path& route : link.routes) {
    json::object each{{"dst", route.destination.str()}};
    if (!route.gateway.is_unspecified()) each["gw"] = route.gateway.str();
    routes.emplace_back(std::move(each));
  }

  result["cniVersion"] = request.version;
  result["interfaces"] = std::move(interfaces);
  result["ips"] = std::move(ips);
  result["routes"] = std::move(routes);
  return result;
}

void hold_against_result(const json::object& result, host::PodLink& link) {
  for (const Subnet& address : link.addresses) {
    if (!lists(result, "ips", "address", address)) fail("prevResult lacks the pod's address {}", address);
  }
  std::erase_if(link.routes, [&](const host::PodLink::Path& route) {
    return !lists(result, "routes", "dst", route.destination);
  });
}

}  // namespace ovenbird::node
