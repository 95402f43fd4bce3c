#include "network/api/interface_request.hpp"

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::network {
namespace {

constexpr std::size_t kMaxFixedAddresses = 16;

std::string object_name(std::string_view text) {
  if (text.empty() || text.size() > 253 || !is_made_of(text, "-.") || !is_made_of(text.substr(0, 1), ""))
    fail("{} is not the name of an object", quote(text));
  return std::string(text);
}

Subnet fixed_address(const json::value& item) {
  const std::string text = as_text(item);
  const Subnet address = text.contains('/') ? Subnet::from(text) : Subnet{IpAddress::from(text), 0};
  if (address.address.is_unspecified() || address.address.is_multicast() || address.address.is_loopback())
    fail("an interface cannot have the address {}", address.address);
  return address;
}

InterfaceRequest short_request(std::string_view text, const Symbol& name_space) {
  const std::size_t at = text.find('@');
  return {parse_definition_key(text.substr(0, at), name_space),
          at == std::string_view::npos ? "" : std::string(trim(text.substr(at + 1)))};
}

}  // namespace

kube::Key parse_definition_key(std::string_view text, const Symbol& name_space) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return {name_space, object_name(trim(text))};
  return {object_name(trim(text.substr(0, slash))), object_name(trim(text.substr(slash + 1)))};
}

InterfaceRequest InterfaceRequest::read(const json::object& item, const Symbol& name_space) {
  const std::string own = find_text(item, {"namespace"});
  InterfaceRequest request{
      {own.empty() ? name_space : object_name(own), object_name(find_text(item, {"name"}))},
      find_text(item, {"interface"}),
      transformed(find_array(item, {"ips"}), fixed_address)};
  if (request.ips.size() > kMaxFixedAddresses) fail("an interface has more than {} ips", kMaxFixedAddresses);
  if (const std::string text = find_text(item, {"mac"}); !text.empty()) {
    request.mac = Mac::parse(text);
    if (!request.mac || !request.mac->is_unicast()) fail("{} is not a unicast MAC address", quote(text));
  }
  if (const std::string text = find_text(item, {"ipam-claim-reference"}); !text.empty())
    request.claim = object_name(text);
  if (find_value(item, {"default-route"}) != nullptr) {
    request.default_route.emplace();
    for (const json::value& gateway : find_array(item, {"default-route"})) {
      if (!as_text(gateway).empty()) request.default_route->push_back(IpAddress::from(as_text(gateway)));
    }
  }
  return request;
}

json::object InterfaceRequest::to_json() const {
  json::object item{
      {"namespace", definition.name_space.view()}, {"name", definition.name}, {"interface", interface}};
  const auto texts =
      transformed(ips, [](const Subnet& ip) { return ip.length == 0 ? ip.address.str() : ip.str(); });
  if (!ips.empty()) item["ips"] = json::array(texts.begin(), texts.end());
  if (mac) item["mac"] = mac->str();
  if (!claim.empty()) item["ipam-claim-reference"] = claim;
  if (default_route) item["default-route"] = text_array(*default_route);
  return item;
}

std::vector<InterfaceRequest> parse_interface_requests(std::string_view text, const Symbol& name_space) {
  std::vector<InterfaceRequest> requests;
  if (text.find_first_of("[{\"") == std::string_view::npos) {
    for (const std::string_view item : split(text, ',')) requests.push_back(short_request(item, name_space));
  } else {
    const json::value list = parse_value(text, 32);
    if (!list.is_array()) fail(R"(in JSON it has to be a list, such as [{{"name": "blue"}}])");
    for (const json::value& item : list.get_array())
      requests.push_back(InterfaceRequest::read(as_object(item), name_space));
  }
  if (requests.size() > kMaxInterfaces) fail("it names more than {} networks", kMaxInterfaces);
  std::set<std::string> taken = {"lo", "eth0"};
  for (std::size_t at = 0; at < requests.size(); ++at) {
    std::string& name = requests[at].interface;
    if (name.empty()) name = fmt::format("net{}", at + 1);
    if (name.size() > 15 || !is_made_of(name, "-_.") || name[0] == '.')
      fail("{} is not an interface's name of up to 15 letters, digits and \"-_.\"", quote(name));
    if (!taken.insert(name).second) fail("two interfaces would have the name {}", name);
  }
  return requests;
}

}  // namespace ovenbird::network
