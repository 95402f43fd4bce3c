#include "inspect/on_node/leg.hpp"

#include "base/error.hpp"
#include "inspect/on_node/causes.hpp"
#include "inspect/on_node/host_walk.hpp"
#include "inspect/on_node/switch_walk.hpp"
#include "network/model/local_node.hpp"

namespace ovenbird::inspect {
namespace {

constexpr int kMaxCrossings = 8;
constexpr const char* kAnySender = "02:00:00:00:00:02";

Fields frame(const std::string& from, const std::string& to) {
  return Fields().set("dl_src", from).set("dl_dst", to);
}

// Hands a packet back and forth between Open vSwitch and the host.
class NodeWalk {
 public:
  NodeWalk(NodeDatabases& databases, const Arrival& arrival)
      : databases_(databases), node_(databases.node_info().node), arrival_(arrival), host_(databases) {
    leg_.packet = arrival.packet;
  }

  Leg run() && {
    switch (arrival_.way) {
      case Arrival::Way::pod: arrival_.port ? from_port(*arrival_.port) : from_pod(); break;
      case Arrival::Way::host: through_host({}); break;
      case Arrival::Way::wire:
        arrival_.port ? from_physical_network(*arrival_.port)
                      : from_wire(arrival_.link ? link_with(*arrival_.link) : "");
        break;
      case Arrival::Way::tunnel: from_tunnel(arrival_.tunnel.value_or(Tunnel())); break;
    }
    return std::move(leg_);
  }

 private:
  Document interface_where(const std::function<bool(const Document&)>& is_wanted) {
    return find_row(databases_.interfaces(),
                    [&](const Document& row) { return row["ofport"].number() > 0 && is_wanted(row); });
  }

  // A neighbour that OVN has no port for would never answer, which the switch then shows.
  std::string mac_for(const IpAddress& neighbor) {
    for (const host::Neighbor& known : host::Routing().permanent_neighbors()) {
      if (known.address == neighbor) return known.mac.str();
    }
    return databases_.mac_of(neighbor).value_or(Mac::for_address(neighbor)).str();
  }

  void from_pod() {
    leg_.hops.push_back({"pod", arrival_.pod, node_});
    std::string port = arrival_.pod;
    std::ranges::replace(port, '/', '_');
    const Document interface = interface_where([&](const Document& row) {
      return row["external_ids"]["iface-id"].text() == port && row["external_ids"]["ovn-installed"];
    });
    if (!interface || interface["link_state"].text() == "down") {
      leg_.drop = unbound_port(leg_.hops.back());
      return;
    }
    const IpAddress& destination = leg_.packet.destination.address;
    if (destination == leg_.packet.source.address || destination.is_loopback()) return;
    IpAddress next_hop = destination;
    const std::string addresses = interface["external_ids"]["ip_addresses"].text();
    for (const std::string_view each : split(addresses, ',')) {
      const Subnet own = Subnet::from(each);
      if (own.family() == destination.family() && !own.contains(destination)) next_hop = own.at(1).address;
    }
    through_switch(interface, frame(interface["external_ids"]["attached_mac"].text(), mac_for(next_hop)));
  }

  void from_port(const LogicalPort& port) {
    leg_.hops.push_back(databases_.hop_for_port(port.name));
    const Document interface = interface_where([&](const Document& row) {
      return row["external_ids"]["iface-id"].text() == port.name && row["external_ids"]["ovn-installed"];
    });
    if (!interface || interface["link_state"].text() == "down") {
      leg_.drop = unbound_port(leg_.hops.back());
      return;
    }
    const IpAddress& destination = leg_.packet.destination.address;
    if (destination == leg_.packet.source.address) return;
    const std::optional<Mac> neighbor = databases_.mac_beside(port.name, port.next_hop.value_or(destination));
    if (!neighbor && !databases_.localnet_beside(port.name)) {
      leg_.drop = {
          "no-route",
          fmt::format("No port on its network has the address {}{}.", port.next_hop.value_or(destination),
                      port.next_hop == destination ? "" : ", its gateway: no router is there")};
      return;
    }
    through_switch(interface, frame(port.mac.str(), neighbor ? neighbor->str() : kAnySender));
  }

  void from_physical_network(const LogicalPort& port) {
    const Document localnet = databases_.localnet_beside(port.name);
    const Document patch = databases_.interface_named(
        fmt::format("patch-{}-to-{}", databases_.integration_bridge(), localnet["logical_port"].text()));
    const Document peer = databases_.interface_named(patch["options"]["peer"].text());
    leg_.hops.push_back({"bridge", peer ? databases_.bridge_of(peer) : "none", node_});
    if (!localnet) {
      leg_.drop = {"no-route", "The port is on no physical network."};
      return;
    }
    if (!peer) {
      leg_.drop = {"port-not-bound",
                   fmt::format("{} has no bridge that joins the port to that physical network.", node_)};
      return;
    }
    Fields fields = frame(kAnySender, port.mac.str());
    if (localnet["tag"]) fields.set("dl_vlan", std::to_string(localnet["tag"].number()));
    through_switch(patch, fields);
  }

  void from_wire(const std::string& link) {
    const std::string& uplink = databases_.node_info().uplink;
    const std::string& bridge = databases_.node_info().bridge;
    if (bridge == host::kRoutedBridge) return through_host(link.empty() ? uplink : link);
    if (!link.empty() && link != bridge && link != uplink) return through_host(link);
    const Document nic = interface_where([&](const Document& row) {
      return row["type"].text().empty() && databases_.bridge_of(row) == bridge;
    });
    if (!nic) fail("the uplink is not in its bridge {}", bridge);
    through_switch(nic, frame(kAnySender, databases_.interface_named(bridge)["mac_in_use"].text()));
  }

  void from_tunnel(const Tunnel& tunnel) {
    const Document interface = interface_where([&](const Document& row) {
      return IpAddress::parse(row["options"]["remote_ip"].text()) == tunnel.from &&
             databases_.bridge_of(row) == databases_.integration_bridge();
    });
    // Each field is parsed and written again, since the text comes from the requester.
    const Fields given(tunnel.fields);
    leg_.hops.push_back(databases_.hop_for(static_cast<std::int64_t>(given.number("tun_id"))));
    if (!interface) {
      leg_.drop = {"tunnel", fmt::format("{} has no tunnel from {}.", node_, tunnel.from)};
      return;
    }
    if (!carries(tunnel, Arrival::Way::wire)) return;
    const auto mac = [&](const char* name) { return Mac::parse(given.text(name)).value_or(Mac()).str(); };
    Fields fields = frame(mac("dl_src"), mac("dl_dst"));
    fields.set("tun_id", std::to_string(given.number("tun_id")));
    // The logical ports that it is from and for. See "Tunnel Encapsulations" in ovn-architecture(7).
    fields.set("tun_metadata0", fmt::format("{:#x}", given.number("reg14") << 16 | given.number("reg15")));
    fields.set(by_family(tunnel.to.family(), "tun_dst", "tun_ipv6_dst"), tunnel.to.str());
    through_switch(interface, fields);
  }

  // Whether the tunnel's own packet gets out of this node, or into it. In user space it is no packet of the
  // host's own.
  bool carries(const Tunnel& tunnel, Arrival::Way way) {
    const Arrival outer{way, {"udp", {tunnel.from, 49152}, {tunnel.to, tunnel.port}}, {}, tunnel.to};
    NodeWalk walk(databases_, outer);
    walk.skips_host_ = databases_.is_userspace();
    const Leg carrier = std::move(walk).run();
    for (const Hop& hop : carrier.hops) {
      for (const Step& step : hop.steps) {
        if (step.action == "note")
          leg_.add({"note", fmt::format("The tunnel's own packet on {}: {}", node_, step.text)});
      }
    }
    if (!carrier.drop) return true;
    leg_.drop = carrier.drop;
    leg_.drop->cause = "tunnel";
    leg_.drop->message =
        fmt::format("The tunnel from {} to {} is broken. {}", tunnel.from, tunnel.to, carrier.drop->message);
    return false;
  }

  void through_host(const std::string& link) {
    if (skips_host_ && !link.empty()) return;
    const auto route = skips_host_ ? look_up_route(leg_.packet.destination.address) : host_.cross(link, leg_);
    if (!route && skips_host_) leg_.drop = {"no-route", "The host has no route to its other end."};
    if (!route) return;
    const Document interface = databases_.interface_named(route->link);
    if (route->link != databases_.node_info().bridge && route->link != network::kManagementPort) {
      if (!skips_host_) leg_.add({"route", "Out by " + route->link});
      leg_.is_on_wire = true;
      return;
    }
    if (interface["external_ids"]["iface-id"]) leg_.hops.push_back({"management-port", route->link, node_});
    through_switch(interface, frame(interface["mac_in_use"].text(), mac_for(route->next_hop)));
  }

  void through_switch(const Document& interface, Fields fields) {
    if (++crossings_ > kMaxCrossings) {
      leg_.drop = {"loop", "The packet goes round between the host and Open vSwitch."};
      return;
    }
    const Document exit = cross_switch(databases_, interface, fields, arrival_.backend, leg_);
    if (!exit) return;
    const std::string name = exit["name"].text();
    const std::string port = exit["external_ids"]["iface-id"].text();
    if (exit["type"].text() == "internal") {
      if (!port.empty()) leg_.hops.push_back({"management-port", name, node_});
      through_host(name);
    } else if (exit["options"]["remote_ip"]) {
      into_tunnel(exit["options"], fields);
    } else if (port.empty()) {
      leg_.is_on_wire = true;
    } else if (exit["link_state"].text() == "down") {
      leg_.drop = unbound_port(databases_.hop_for_port(port));
    } else {
      leg_.hops.push_back(databases_.hop_for_port(port));
      leg_.port = port;
    }
  }

  void into_tunnel(const Document& options, const Fields& fields) {
    const IpAddress to = IpAddress::from(options["remote_ip"].text());
    const Tunnel tunnel{
        databases_.node_at(to),
        IpAddress::parse(options["local_ip"].text())
            .value_or(look_up_route(to).value_or(HostRoute()).preferred_source),
        to, static_cast<std::uint16_t>(parse_integer(options["dst_port"].text(), 1, 65535).value_or(6081)),
        fields.only({"dl_", "tun_id", "reg14", "reg15"}).str()};
    leg_.add({"tunnel",
              fmt::format("GENEVE tunnel {} → {}, on {}", tunnel.from, to, tunnel.to_node),
              {},
              tunnel.from.str(),
              to.str()});
    if (carries(tunnel, Arrival::Way::host)) leg_.tunnel = tunnel;
  }

  NodeDatabases& databases_;
  std::string node_;
  Arrival arrival_;
  HostWalk host_;
  Leg leg_;
  int crossings_ = 0;
  bool skips_host_ = false;
};

}  // namespace

Leg follow_on_node(NodeDatabases& databases, const Arrival& arrival) {
  return NodeWalk(databases, arrival).run();
}

}  // namespace ovenbird::inspect
