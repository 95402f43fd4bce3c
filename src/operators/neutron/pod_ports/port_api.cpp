#include "operators/neutron/pod_ports/port_api.hpp"

#include "base/text.hpp"
#include "ovsdb/datum.hpp"

namespace ovenbird::operators::neutron {
namespace {

using network::InterfaceRefusal;

std::string filter_for(const std::string& name) {
  return fmt::format("{}={}", ovsdb::Uuid::parse(name) ? "id" : "name", url_escape(name));
}

// Of several with one name, the project's own counts. Anyone may share a network under any name.
Document the_one(const Document& listed, const std::string& name, const std::string& project,
                 const char* noun, const char* reason) {
  std::vector<Document> found = filtered(listed.items(), [&](const Document& each) {
    return each["name"].text() == name || each["id"].text() == name;
  });
  const auto is_own = [&](const Document& each) { return each["project_id"].text() == project; };
  if (std::ranges::any_of(found, is_own)) std::erase_if(found, std::not_fn(is_own));
  if (found.empty())
    throw InterfaceRefusal(reason, "Neutron shows these credentials no {} {}", noun, quote(name));
  if (found.size() > 1)
    throw InterfaceRefusal(reason, "Neutron has more than one {} {}; give its id", noun, quote(name));
  return found.front();
}

// One request for the names, and one for the ids.
Task<std::vector<std::string>> find_groups(OpenStackClient& cloud, OpenStackClient::Login login,
                                           std::string project, std::vector<std::string> names) {
  std::map<char, std::string> queries;
  for (const std::string& name : names) queries[filter_for(name).front()] += "&" + filter_for(name);
  std::map<char, Document> listed;
  for (const auto& [kind, query] : queries) {
    const Document reply =
        co_await cloud.call(login, "GET", "security-groups?fields=id&fields=name&fields=project_id" + query);
    listed[kind] = reply["security_groups"];
  }
  std::vector<std::string> ids = transformed(names, [&](const std::string& name) {
    return the_one(listed[filter_for(name).front()], name, project, "security group",
                   "SecurityGroupNotFound")["id"]
        .text();
  });
  sort_unique(ids);
  co_return ids;
}

}  // namespace

Task<ResolvedNetwork> resolve_network(OpenStackClient& cloud, network::ApiObject neutron_network) {
  const Document spec(neutron_network.part({"spec"}));
  ResolvedNetwork resolved;
  resolved.login = co_await cloud.tenant_login(neutron_network);
  const std::string project = co_await cloud.project_of(resolved.login);
  const std::string name = spec["network"].text();
  const Document reply = co_await cloud.call(resolved.login, "GET", "networks?" + filter_for(name));
  resolved.network = the_one(reply["networks"], name, project, "network", "NetworkNotFound");
  if (spec["securityGroups"])
    resolved.security_groups =
        co_await find_groups(cloud, resolved.login, project, spec["securityGroups"].texts());
  co_return resolved;
}

json::object port_request(const ResolvedNetwork& resolved, const network::PodInterface& interface,
                          const std::string& description) {
  constexpr std::size_t kLongestName = 255;
  const network::InterfaceRequest& request = interface.request;
  json::object port{
      {"network_id", resolved.network["id"].text()},
      {"name", fmt::format("{}/{}", interface.pod.str(), request.interface).substr(0, kLongestName)},
      {"description", description},
      {"device_owner", network::kPodDeviceOwner},
      {"device_id", interface.pod_uid}};
  if (const auto& groups = resolved.security_groups)
    port["security_groups"] = json::array(groups->begin(), groups->end());
  if (request.mac) port["mac_address"] = request.mac->str();
  for (const Subnet& fixed : request.ips)
    array_at(port, "fixed_ips").emplace_back(json::object{{"ip_address", fixed.address.str()}});
  return {{"port", std::move(port)}};
}

network::InterfaceGrant grant_for(const Document& port, const Document& network, const Document& subnets) {
  const auto mac = Mac::parse(port["mac_address"].text());
  if (!mac) fail("Neutron's port {} has no MAC address", port["id"].text());
  network::InterfaceGrant grant{
      .network = {.key = network::kNeutronLabelValue,
                  .name = network["name"].text(network["id"].text()),
                  .topology = network::NetworkTopology::neutron},
      .assigned = {*mac},
      .mtu = static_cast<int>(std::clamp<std::int64_t>(network["mtu"].number(), 0, 65535)),
      .neutron_port = port["id"].text()};
  const std::vector<Document> all = subnets.items();
  for (const Document& fixed : port["fixed_ips"].items()) {
    const auto subnet = std::ranges::find(all, fixed["subnet_id"].text(),
                                          [](const Document& each) { return each["id"].text(); });
    if (subnet == all.end())
      throw InterfaceRefusal("NeutronRefused", "Neutron shows no subnet for the address {}",
                             fixed["ip_address"].text());
    const Subnet range = Subnet::from((*subnet)["cidr"].text());
    grant.assigned.addresses.push_back({IpAddress::from(fixed["ip_address"].text()), range.length});
    if (contains(grant.network.subnets, range, &network::ClusterSubnet::range)) continue;
    grant.network.subnets.push_back({range});
    if (const auto gateway = IpAddress::parse((*subnet)["gateway_ip"].text()))
      grant.gateways.push_back(*gateway);
    for (const Document& route : (*subnet)["host_routes"].items())
      grant.routes.push_back(
          {Subnet::from(route["destination"].text()).network(), IpAddress::from(route["nexthop"].text())});
  }
  std::ranges::stable_sort(grant.assigned.addresses, {}, &Subnet::family);
  return grant;
}

Task<bool> port_exists(OpenStackClient& cloud, OpenStackClient::Login login, std::string id) {
  try {
    co_await cloud.call(login, "GET", "ports/" + url_escape(id) + "?fields=id");
    co_return true;
  } catch (const OpenStackError& error) {
    if (error.status != kube::kNotFound) throw;
  }
  co_return false;
}

Task<json::object> describe_port(OpenStackClient& cloud, std::string name) {
  const OpenStackClient::Login login = co_await cloud.service_login();
  const Document reply = co_await cloud.call(login, "GET", "ports?" + filter_for(name));
  const std::vector<Document> ports = reply["ports"].items();
  if (ports.empty() || name.empty()) fail("Neutron has no port {}", quote(name));
  if (ports.size() > 1) fail("Neutron has {} ports named {}; give an id", ports.size(), quote(name));
  const Document& port = ports.front();
  const std::string network_id = url_escape(port["network_id"].text());
  const Document network = co_await cloud.call(login, "GET", "networks/" + network_id);
  const Document subnets = co_await cloud.call(login, "GET", "subnets?network_id=" + network_id);
  json::object answer{{"name", port["name"].text()},
                      {"node", port["binding:host_id"].text()},
                      {"grant", grant_for(port, network["network"], subnets["subnets"]).to_json()},
                      {"securityGroups", json::object()}};
  for (const std::string& id : port["security_groups"].texts()) {
    const Document group =
        co_await cloud.call(login, "GET", "security-groups/" + url_escape(id) + "?fields=name");
    object_at(answer, "securityGroups")[id] = group["security_group"]["name"].text();
  }
  co_return answer;
}

}  // namespace ovenbird::operators::neutron
