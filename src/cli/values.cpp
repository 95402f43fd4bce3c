#include "cli/values.hpp"

#include <algorithm>
#include <charconv>

#include "network/model/local_node.hpp"

namespace ovenbird::cli {

int read_number(std::string_view text, int low, int high) {
  if (const auto number = parse_integer(text, low, high)) return static_cast<int>(*number);
  fail("{} is not a number from {} to {}", quote(text), low, high);
}

std::chrono::milliseconds read_probe_timeout(std::string_view text) {
  double seconds = -1;
  const bool whole = std::from_chars(text.begin(), text.end(), seconds).ptr == text.end();
  const bool in_range = seconds == 0 || (seconds >= 0.1 && seconds <= 60);
  if (!whole || !in_range) fail("{} is not 0, or a number of seconds from 0.1 to 60", quote(text));
  return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

std::chrono::seconds read_duration(std::string_view text) {
  constexpr std::string_view kUnits = "smhd";
  constexpr std::array<double, 4> kSeconds = {1, 60, 3600, 86'400};
  double total = 0;
  for (const char* at = text.begin(); at != text.end();) {
    double number = 0;
    const auto [next, error] = std::from_chars(at, text.end(), number, std::chars_format::fixed);
    const std::size_t unit = next != text.end() ? kUnits.find(*next) : at == text.begin() ? 0 : kUnits.npos;
    if (error != std::errc() || !(number >= 0) || unit == kUnits.npos)
      fail("{} is not a length of time such as 30s, 5m or 1h30m", quote(text));
    total += number * kSeconds[unit];
    at = next == text.end() ? next : next + 1;
  }
  if (total <= 0 || total > 366 * kSeconds.back()) fail("{} is not between a second and a year", quote(text));
  return std::chrono::ceil<std::chrono::seconds>(std::chrono::duration<double>(total));
}

Subnet read_subnet(std::string_view text, Family family) {
  const Subnet subnet = Subnet::from(text);
  if (subnet.family() != family) fail("{} is not an {} subnet", subnet, family_name(family));
  return subnet;
}

std::vector<IpAddress> read_addresses(std::string_view text) {
  std::vector<IpAddress> addresses = read_list<IpAddress>(text);
  if (addresses.size() > 2 || (addresses.size() == 2 && addresses[0].family() == addresses[1].family())) {
    fail("{} has two addresses of one family", quote(text));
  }
  return addresses;
}

std::optional<SocketAddress> read_bind_address(std::string_view text) {
  if (text.empty()) return std::nullopt;
  std::string spelled(text);
  if (text.starts_with(':')) spelled.insert(0, "[::]");
  if (text.starts_with("localhost:")) spelled.replace(0, text.find(':'), "127.0.0.1");
  if (const auto address = SocketAddress::parse(spelled)) return address;
  fail("{} is not an address and a port, such as 127.0.0.1:9410 or :9410", quote(text));
}

std::vector<network::PhysicalNetwork> read_physical_networks(std::string_view text) {
  constexpr std::size_t kLongestLinkName = 15;
  std::vector<network::PhysicalNetwork> networks;
  for (const std::string_view entry : split(text, ',')) {
    const std::vector<std::string_view> sides = split(entry, ':');
    if (sides.size() != 2 || sides[1].size() > kLongestLinkName)
      fail("{} is not a network's name and a NIC's, such as office:eth1", quote(entry));
    if (sides[0] == network::kPhysicalNetwork)
      fail("{} is the name of the gateway bridge's network", sides[0]);
    for (const network::PhysicalNetwork& earlier : networks) {
      if (earlier.name == sides[0]) fail("{} is listed twice", quote(sides[0]));
      if (earlier.nic == sides[1])
        fail("{} and {} have the same NIC; tell networks on one NIC apart by their VLANs", earlier.name,
             sides[0]);
    }
    networks.push_back({std::string(sides[0]), std::string(sides[1])});
  }
  return networks;
}

std::string read_object_name(std::string_view text) {
  const auto is_allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '.';
  };
  if (text.empty() || text.size() > 253 || !std::ranges::all_of(text, is_allowed)) {
    fail("{} is not a Kubernetes name: lower-case letters, digits, dashes and dots", quote(text));
  }
  return std::string(text);
}

std::string read_absolute_path(std::string_view text) {
  if (!text.starts_with('/')) fail("{} is not an absolute path", quote(text));
  while (text.size() > 1 && text.ends_with('/')) text.remove_suffix(1);
  return std::string(text);
}

}  // namespace ovenbird::cli
