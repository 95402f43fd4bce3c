#include "inspect/path.hpp"

#include "base/containers.hpp"
#include "base/error.hpp"

namespace ovenbird::inspect {
namespace {

using operators::array_at;
using operators::set_text;

constexpr std::array<std::string_view, 4> kWays{"pod", "host", "wire", "tunnel"};

std::uint16_t read_port(const Document& number) {
  if (number.number() < 0 || number.number() > 65535) fail("{} is not a port", number.number());
  return static_cast<std::uint16_t>(number.number());
}

std::optional<IpAddress> read_optional_address(const Document& text) {
  return text ? std::optional(IpAddress::from(text.text())) : std::nullopt;
}

json::object packet_json(const Packet& packet) {
  return {{"protocol", packet.protocol},
          {"source", packet.source.address.str()},
          {"sourcePort", packet.source.port},
          {"destination", packet.destination.address.str()},
          {"port", packet.destination.port}};
}

Packet read_packet(const Document& text) {
  Packet packet{text["protocol"].text(),
                {IpAddress::from(text["source"].text()), read_port(text["sourcePort"])},
                {IpAddress::from(text["destination"].text()), read_port(text["port"])}};
  if (!contains(std::array{"tcp", "udp", "sctp", "icmp"}, packet.protocol))
    fail("{} is not a protocol", quote(packet.protocol));
  if (packet.source.family() != packet.family()) fail("the two addresses are of different families");
  return packet;
}

json::object tunnel_json(const Tunnel& tunnel) {
  return {{"toNode", tunnel.to_node},
          {"from", tunnel.from.str()},
          {"to", tunnel.to.str()},
          {"port", tunnel.port},
          {"fields", tunnel.fields}};
}

std::optional<Tunnel> read_tunnel(const Document& text) {
  if (!text) return std::nullopt;
  return Tunnel{text["toNode"].text(), IpAddress::from(text["from"].text()),
                IpAddress::from(text["to"].text()), read_port(text["port"]), text["fields"].text()};
}

}  // namespace

std::string show(const SocketAddress& address) {
  return address.port == 0 ? address.address.str() : address.str();
}

Step translate_destination(Packet& packet, const SocketAddress& to, std::string object) {
  const std::string from = show(packet.destination);
  packet.destination = {to.address, to.port != 0 ? to.port : packet.destination.port};
  return {"dnat", fmt::format("DNAT {} → {}", from, show(packet.destination)), std::move(object), from,
          show(packet.destination)};
}

Step translate_source(Packet& packet, const IpAddress& to, std::string object) {
  const IpAddress from = std::exchange(packet.source.address, to);
  return {"snat", fmt::format("SNAT {} → {}", from, to), std::move(object), from.str(), to.str()};
}

Drop no_service(const Packet& packet) {
  return {"no-service", packet.has_ports()
                            ? fmt::format("No Service has {} {}.", packet.protocol, show(packet.destination))
                            : "A Service takes only its own ports, and does not answer ping."};
}

std::string spoken(std::string object) {
  if (const auto slash = object.find('/'); slash != std::string::npos) object[slash] = ' ';
  return object;
}

json::object to_json(const Hop& hop) {
  json::object out{{"role", hop.role}, {"name", hop.name}, {"node", hop.node}, {"steps", json::array()}};
  for (const Step& step : hop.steps) {
    json::object each{{"action", step.action}, {"text", step.text}};
    set_text(each, "object", step.object);
    set_text(each, "from", step.from);
    set_text(each, "to", step.to);
    array_at(out, "steps").push_back(std::move(each));
  }
  return out;
}

json::object to_json(const Drop& drop) {
  json::object out{{"cause", drop.cause}, {"message", drop.message}};
  out["objects"] = json::array(drop.objects.begin(), drop.objects.end());
  set_text(out, "rule", drop.rule);
  set_text(out, "direction", drop.direction);
  return out;
}

json::object to_json(const Arrival& arrival) {
  json::object out{{"way", kWays.at(static_cast<std::size_t>(arrival.way))},
                   {"packet", packet_json(arrival.packet)}};
  set_text(out, "pod", arrival.pod);
  if (arrival.link) out["link"] = arrival.link->str();
  if (arrival.tunnel) out["tunnel"] = tunnel_json(*arrival.tunnel);
  if (arrival.backend) out["backend"] = arrival.backend->str();
  if (const std::optional<LogicalPort>& port = arrival.port) {
    out["port"] = {{"name", port->name}, {"mac", port->mac.str()}, {"neutron", port->is_neutrons}};
    if (port->next_hop) operators::object_at(out, "port")["nextHop"] = port->next_hop->str();
  }
  return out;
}

json::object to_json(const Leg& leg) {
  json::object out{{"packet", packet_json(leg.packet)}, {"onWire", leg.is_on_wire}, {"port", leg.port}};
  for (const Hop& hop : leg.hops) array_at(out, "hops").push_back(to_json(hop));
  if (leg.drop) out["drop"] = to_json(*leg.drop);
  if (leg.tunnel) out["tunnel"] = tunnel_json(*leg.tunnel);
  return out;
}

Arrival read_arrival(const Document& text) {
  const auto* way = std::ranges::find(kWays, text["way"].text());
  if (way == kWays.end()) fail("{} is no way onto a node", quote(text["way"].text()));
  Arrival arrival{static_cast<Arrival::Way>(way - kWays.begin()),
                  read_packet(text["packet"]),
                  text["pod"].text(),
                  read_optional_address(text["link"]),
                  read_tunnel(text["tunnel"]),
                  read_optional_address(text["backend"])};
  if ((arrival.way == Arrival::Way::tunnel) != arrival.tunnel.has_value())
    fail("the tunnel is not described");
  if (const Document port = text["port"]) {
    arrival.port = {port["name"].text(), Mac::parse(port["mac"].text()).value_or(Mac()),
                    port["neutron"].flag(), read_optional_address(port["nextHop"])};
  }
  return arrival;
}

Leg read_leg(const Document& text) {
  Leg leg{.packet = read_packet(text["packet"]),
          .tunnel = read_tunnel(text["tunnel"]),
          .is_on_wire = text["onWire"].flag(),
          .port = text["port"].text()};
  for (const Document& hop : text["hops"].items()) {
    leg.hops.push_back({hop["role"].text(), hop["name"].text(), hop["node"].text()});
    for (const Document& step : hop["steps"].items()) {
      leg.add({step["action"].text(), step["text"].text(), step["object"].text(), step["from"].text(),
               step["to"].text()});
    }
  }
  if (const Document drop = text["drop"]) {
    leg.drop = {drop["cause"].text(), drop["message"].text(), drop["objects"].texts(), drop["rule"].text(),
                drop["direction"].text()};
  }
  return leg;
}

}  // namespace ovenbird::inspect
