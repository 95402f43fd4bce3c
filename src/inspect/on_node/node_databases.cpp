#include "inspect/on_node/node_databases.hpp"

#include "base/containers.hpp"
#include "host/control_socket.hpp"
#include "network/api/pod_interface.hpp"
#include "network/services/load_balancers.hpp"

namespace ovenbird::inspect {
namespace {

constexpr std::int64_t kLocalPort = 65534;

// From a row of the table Port_Binding that has the address.
std::optional<Mac> mac_at(const Document& port, const IpAddress& address) {
  for (const std::string& line : elements(port["mac"])) {
    const std::vector<std::string_view> words = split(line, ' ');
    const auto is_it = [&](std::string_view word) {
      return IpAddress::parse(word.substr(0, word.find('/'))) == address;
    };
    if (std::ranges::any_of(words, is_it)) return Mac::parse(words.front());
  }
  return std::nullopt;
}

std::string object_of(const Document& row) {
  const Document marks = row["external_ids"];
  std::string owner = marks["ovenbird-owner"].text();
  for (const char* mark : {"ovenbird-policy", "ovenbird-cluster", "ovenbird-firewall", "ovenbird-qos"})
    owner = marks[mark].text(owner);
  return owner.contains('/') ? owner : "";
}

}  // namespace

std::string LogicalFlow::object() const { return object_of(row); }

std::string pod_of_port(std::string port) {
  if (const auto bar = port.find('_'); bar != std::string::npos) port[bar] = '/';
  return port.substr(0, port.find('_'));
}

NodeDatabases::NodeDatabases(Loop& loop, NodeInfo node_info, bool is_neutrons)
    : node_info_(std::move(node_info)),
      vswitchd_(loop, "ovs-vswitchd", host::control_socket(node_info_.ovs_run_dir, "ovs-vswitchd")),
      servers_{{{loop, "Open vSwitch's database", node_info_.ovs_run_dir + "/db.sock"},
                {loop, "the Northbound database", ovsdb::parse_remote(node_info_.northbound)},
                {loop, "the Southbound database", ovsdb::parse_remote(node_info_.southbound)}}},
      is_neutrons_(is_neutrons) {}

std::string NodeDatabases::integration_bridge() const {
  return is_neutrons_ ? network::kGuestBridge : "br-int";
}

bool NodeDatabases::is_userspace() {
  const auto& rows = vswitch_.select("Bridge", {"datapath_type"}, {"name", "==", "br-int"});
  return !rows.empty() && rows[0]["datapath_type"].text() == "netdev";
}

const std::vector<Document>& NodeDatabases::interfaces() {
  return vswitch_.select("Interface", {"_uuid", "name", "ofport", "type", "options", "external_ids",
                                       "mac_in_use", "link_state"});
}

Document NodeDatabases::interface_named(const std::string& name) {
  return find_row(interfaces(), [&](const Document& row) { return row["name"].text() == name; });
}

Document NodeDatabases::interface_at(const std::string& bridge, std::int64_t number) {
  if (number == kLocalPort) return interface_named(bridge);
  return find_row(interfaces(), [&](const Document& row) {
    return row["ofport"].number() == number && bridge_of(row) == bridge;
  });
}

std::string NodeDatabases::bridge_of(const Document& interface) {
  const auto holding = [&](const char* table, const char* column, const Document& member) {
    return find_row(vswitch_.select(table, {"_uuid", "name", column}), [&](const Document& row) {
      return contains(elements(row[column]), member["_uuid"].text());
    });
  };
  return holding("Bridge", "ports", holding("Port", "interfaces", interface))["name"].text();
}

Document NodeDatabases::datapath_row(std::int64_t key) {
  return find_row(southbound_.select("Datapath_Binding", {"_uuid", "tunnel_key", "external_ids"}),
                  [&](const Document& row) { return row["tunnel_key"].number() == key; });
}

Hop NodeDatabases::hop_for(std::int64_t datapath) {
  const Document marks = datapath_row(datapath)["external_ids"];
  Hop hop{"switch", marks["name"].text(fmt::format("number {}", datapath)), node_info_.node};
  if (is_neutrons_) {
    if (!marks["name2"].text().empty()) hop.name = marks["name2"].text();
    if (marks["logical-router"]) hop.role = "router";
  } else if (marks["logical-router"]) {
    hop.role = hop.name.ends_with(network::kClusterRouter) ? "cluster-router" : "gateway-router";
  } else if (marks["interconn-ts"]) {
    hop.role = "transit-switch";
  } else if (network::Network::id_for_key(datapath) == 0 &&
             marks["logical-switch"].text() != network::Network().node_switch.uuid.str()) {
    if (hop.name == "join") hop.role = "join-switch";
    if (hop.name.starts_with("ext_")) hop.role = "external-switch";
  }
  return hop;
}

const std::vector<Document>& NodeDatabases::ports() {
  return southbound_.select("Port_Binding", {"logical_port", "datapath", "tunnel_key", "type", "mac",
                                             "chassis", "options", "external_ids", "tag"});
}

Document NodeDatabases::port_at(std::int64_t datapath, std::int64_t key) {
  const std::string uuid = datapath_row(datapath)["_uuid"].text();
  return find_row(ports(), [&](const Document& row) {
    return row["tunnel_key"].number() == key && row["datapath"].text() == uuid;
  });
}

Document NodeDatabases::port_with(const IpAddress& address) {
  // A port on a secondary network may have any address.
  return find_row(ports(),
                  [&](const Document& port) {
                    return mac_at(port, address) && std::ranges::count(port["logical_port"].text(), '_') < 2;
                  })
      .otherwise(find_row(ports(), [&](const Document& port) { return mac_at(port, address).has_value(); }));
}

Document NodeDatabases::port_named(const std::string& name) {
  return find_row(ports(), [&](const Document& port) { return port["logical_port"].text() == name; });
}

std::optional<Mac> NodeDatabases::mac_of(const IpAddress& address) {
  return mac_at(port_with(address), address);
}

std::optional<Mac> NodeDatabases::mac_beside(const std::string& port, const IpAddress& address) {
  const std::string datapath = port_named(port)["datapath"].text();
  for (const Document& each : ports()) {
    if (each["datapath"].text() != datapath) continue;
    const Document peer = each["options"]["peer"];
    if (const auto mac = mac_at(peer ? port_named(peer.text()) : each, address)) return mac;
  }
  return std::nullopt;
}

Document NodeDatabases::localnet_beside(const std::string& port) {
  const std::string datapath = port_named(port)["datapath"].text();
  return find_row(ports(), [&](const Document& each) {
    return each["type"].text() == "localnet" && each["datapath"].text() == datapath;
  });
}

Hop NodeDatabases::hop_for_port(const std::string& port) {
  if (!is_neutrons_) return {"pod", pod_of_port(port), node_info_.node};
  const Document marks = port_named(port)["external_ids"];
  const std::string name = marks["neutron:port_name"].text();
  if (marks["neutron:device_owner"].text() == network::kPodDeviceOwner)
    return {"pod", name.substr(0, name.rfind('/')), node_info_.node};
  return {"port", name.empty() ? port : name, node_info_.node};
}

std::string NodeDatabases::node_at(const IpAddress& tunnel_end) {
  for (const Document& encap :
       southbound_.select("Encap", {"chassis_name"}, {"ip", "==", tunnel_end.str()})) {
    const auto& rows =
        southbound_.select("Chassis", {"hostname"}, {"name", "==", encap["chassis_name"].text()});
    if (!rows.empty()) return rows[0]["hostname"].text();
  }
  return {};
}

const std::vector<Document>& NodeDatabases::acls() {
  return northbound_.select(
      "ACL", {"_uuid", "external_ids", "name", "direction", "tier", "priority", "match", "action"});
}

Document NodeDatabases::hinted_row(const std::string& stage, const std::string& hint) {
  const auto among = [&](const std::vector<Document>& rows) {
    return find_row(rows, [&](const Document& row) { return row["_uuid"].text().starts_with(hint); });
  };
  const auto in = [&](const char* table, std::vector<std::string> columns) {
    columns.insert(columns.end(), {"_uuid", "external_ids"});
    return among(northbound_.select(table, columns));
  };
  if (stage.ends_with("_eval")) return among(acls());
  if (stage.ends_with("_qos")) return in("QoS", {"direction", "priority", "match", "action", "bandwidth"});
  if (stage == "lr_in_policy")
    return in("Logical_Router_Policy", {"priority", "match", "action", "nexthops"});
  if (stage == "lr_in_ip_routing") return in("Logical_Router_Static_Route", {"ip_prefix", "nexthop"});
  if (stage == "ls_in_lb" || stage == "lr_in_dnat") {
    if (const Document balancer = in("Load_Balancer", {"name"})) return balancer;
  }
  return stage == "lr_in_dnat" || stage == "lr_out_snat" ? in("NAT", {"type"}) : Document();
}

std::optional<LogicalFlow> NodeDatabases::logical_flow(std::uint64_t cookie, int priority) {
  if (cookie == 0) return std::nullopt;
  const std::string start = fmt::format("{:08x}", cookie);
  const Document row =
      find_row(southbound_.select("Logical_Flow", {"_uuid", "external_ids", "match", "actions"},
                                  {"priority", "==", priority}),
               [&](const Document& each) { return each["_uuid"].text().starts_with(start); });
  if (!row) return std::nullopt;
  const std::string stage = row["external_ids"]["stage-name"].text();
  const std::string hint = row["external_ids"]["stage-hint"].text();
  return LogicalFlow{stage, row["match"].text(), row["actions"].text(),
                     hint.empty() || is_neutrons_ ? Document() : hinted_row(stage, hint)};
}

std::string NodeDatabases::balancer_for(const Packet& packet) {
  if (is_neutrons_) return {};
  return object_of(find_row(
      northbound_.select("Load_Balancer", {"external_ids", "vips"},
                         {"protocol", "==", packet.has_ports() ? packet.protocol : "tcp"}),
      [&](const Document& row) {
        const json::object* vips = row["vips"].value().if_object();
        const std::string address = packet.destination.str();
        return vips != nullptr &&
               (vips->contains(address) || vips->contains(address + std::string(network::kNoHairpin)));
      }));
}

std::vector<Document> NodeDatabases::groups_of(const std::string& port) {
  const auto& named = northbound_.select("Logical_Switch_Port", {"_uuid"}, {"name", "==", port});
  if (named.empty()) return {};
  return filtered(
      northbound_.select("Port_Group", {"external_ids", "ports", "acls"}),
      [&](const Document& group) { return contains(elements(group["ports"]), named[0]["_uuid"].text()); });
}

std::vector<std::string> NodeDatabases::groups_on(const std::string& port, const std::string& direction,
                                                  const char* mark) {
  std::vector<std::string> policies;
  for (const Document& group : groups_of(port)) {
    if (!group["external_ids"][mark]) continue;
    const std::vector<std::string> own = elements(group["acls"]);
    if (std::ranges::any_of(acls(), [&](const Document& acl) {
          return contains(own, acl["_uuid"].text()) && acl["direction"].text() == direction;
        })) {
      policies.push_back(group["external_ids"][mark].text());
    }
  }
  sort_unique(policies);
  return policies;
}

}  // namespace ovenbird::inspect
