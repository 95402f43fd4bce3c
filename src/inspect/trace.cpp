#include "inspect/trace.hpp"

#include <ranges>

#include "base/containers.hpp"
#include "host/dns_message.hpp"
#include "inspect/advice.hpp"
#include "inspect/drawing.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

constexpr int kMaxLegs = 8;

// Both ends of a tunnel report the transit switch, which is shown once.
void append_hops(std::vector<Hop>& hops, std::vector<Hop> more) {
  for (Hop& hop : more) {
    if (!hops.empty() && hop.role == "transit-switch" && hops.back().role == hop.role) {
      if (more.size() == 1) hops.back().node = hop.node;  // It ends there.
      std::ranges::move(hop.steps, std::back_inserter(hops.back().steps));
    } else {
      hops.push_back(std::move(hop));
    }
  }
}

// A host's own packet has its source only once the host has chosen one.
IpAddress first_source(const Trace& trace) {
  for (const Hop& hop : trace.hops) {
    for (const Step& step : hop.steps) {
      if (step.action == "snat") return IpAddress::from(step.from);
    }
  }
  return trace.last.source.address;
}

std::string with_address(const std::string& words, const SocketAddress& address) {
  return words == address.address.str() ? show(address) : fmt::format("{} ({})", words, show(address));
}

// Networks may have the same subnets, so an address alone does not say that the packet has found its port.
void hold_against_target(const TraceStart& start, const Arrival& arrival, const Leg& leg, Trace& trace) {
  const SecondaryPort& target = start.target_port.value();
  const std::string_view network = target.grant.network.name.view();
  const IpAddress& address = trace.last.destination.address;
  if (!leg.port.empty() && leg.port != target.name) {
    trace.drop = {
        "no-route",
        fmt::format(
            "Here {} is the address of the {} {}. The {} is on the network {}, to which no route leads.",
            address, trace.hops.back().role, trace.hops.back().name, start.to, network)};
    return;
  }
  const auto last = [&](std::string_view role) {
    const auto backwards = trace.hops | std::views::reverse;
    const auto found = std::ranges::find(backwards, role, &Hop::role);
    return found != backwards.end() ? found->name : std::string();
  };
  const std::string router = last("router");
  const bool is_neighbor = router.empty() && start.arrival.port.value().next_hop == address;
  if (leg.is_on_wire && is_neighbor && target.is_on_neutron() && last("switch") != network) {
    trace.drop = {"no-route",
                  fmt::format("It asks for {} on the network {}, and the {} is on the network {}.", address,
                              last("switch"), start.to, network)};
  } else if (arrival.way == Arrival::Way::wire && trace.hops.back().role == "bridge" && leg.drop &&
             leg.drop->cause == "no-route") {
    trace.hops.resize(trace.hops.size() - 2);  // The way to the target's node, which it does not take.
    trace.drop = {
        "no-route",
        fmt::format("{} a physical network, and the {} is not on one.",
                    router.empty()
                        ? "It leaves for"
                        : fmt::format("The router {} has no route to {} but its default one. That leads to",
                                      router, address),
                    start.to)};
    if (!router.empty()) trace.drop->objects = {"Router/" + router};
  }
}

// Why the client's look-up of the name fails on the way, or nothing.
std::string why_unresolved(Session& session, const TraceStart& start) {
  const Document spec = start.client["spec"];
  if (start.name.empty() || spec["dnsPolicy"].text() != "ClusterFirst" || spec["hostNetwork"].flag())
    return {};
  for (const Document& service : session.list(kube::kServices, "kube-system")) {
    const auto is_dns = [](const Document& port) {
      return port["port"].number() == host::kDnsPort && port["protocol"].text() == "UDP";
    };
    if (std::ranges::none_of(service["spec"]["ports"].items(), is_dns) ||
        service["spec"]["clusterIP"].text() == "None")
      continue;
    if (service.uid() == start.service.uid()) return {};
    const TraceOptions query{.from = fmt::format("pod/{}/{}", start.client.name_space(), start.client.name()),
                             .to = fmt::format("svc/kube-system/{}:{}", service.name(), host::kDnsPort),
                             .protocol = "udp"};
    const std::optional<Drop> drop = trace(session, resolve_ends(session, query).front()).drop;
    return drop
               ? fmt::format("The client cannot resolve the name {}, because its DNS queries are dropped: {}",
                             start.name, drop->message)
               : "";
  }
  return {};
}

}  // namespace

std::string Trace::question() const {
  return fmt::format("{} from {} to {}", upper_case(sent.protocol), with_address(from, {sent.source.address}),
                     with_address(to, sent.destination));
}

std::string Trace::verdict() const {
  const Hop& end = hops.back();
  if (drop) return fmt::format("Dropped on {}: {}", end.node, drop->message);
  if (end.role == "external")
    return fmt::format("Delivered to the network outside, for {}, from {}.", show(last.destination),
                       last.source.address);
  if (!wrong_port.empty())
    return fmt::format(
        "Delivered to the pod {} at {}, but probably to a closed port. {} The pod sees {} as the source.",
        end.name, show(last.destination), wrong_port, last.source.address);
  const std::string where = fmt::format("Delivered to {} {} at {}, which sees {} as the source.",
                                        end.role == "host" ? "the host" : "the " + end.role, end.name,
                                        show(last.destination), last.source.address);
  return last.has_ports()
             ? fmt::format("{} If the connection fails, see whether anything there listens on port {}.",
                           where, last.destination.port)
             : where;
}

Trace trace(Session& session, const TraceStart& start) {
  Document node = start.node;
  Arrival arrival = start.arrival;
  Trace result{start.from, start.to, arrival.packet};
  if (arrival.way == Arrival::Way::wire)
    result.hops.push_back({"external", arrival.packet.source.address.str()});
  if (start.drop) {
    result.hops.push_back(
        {arrival.pod.empty() ? "port" : "pod", start.from.substr(start.from.find(' ') + 1), node.name()});
    result.last = arrival.packet;
    result.drop = start.drop;
    return result;
  }
  for (int count = 0;; ++count) {
    Leg leg = read_leg(session.ask(node, {{"trace", to_json(arrival)}})["leg"]);
    if (leg.hops.empty()) fail("the agent on {} has told of no hop", node.name());
    append_hops(result.hops, std::move(leg.hops));
    result.last = leg.packet;
    result.drop = leg.drop;
    if (start.target_port) hold_against_target(start, arrival, leg, result);
    if (result.drop || (!leg.tunnel && !leg.is_on_wire)) break;
    if (count == kMaxLegs) {
      result.drop = {"loop", "The packet goes round between the nodes."};
      break;
    }
    const IpAddress destination = leg.packet.destination.address;
    if (leg.tunnel && leg.tunnel->to_node.empty()) fail("the tunnel to {} leads to no node", leg.tunnel->to);
    std::optional<LogicalPort> port = arrival.port;
    if (leg.tunnel) {
      node = session.get(kube::kNodes, {}, leg.tunnel->to_node);
    } else if (!port) {
      node = node_with(session, destination);
    } else if (const auto& target = start.target_port; target && arrival.way != Arrival::Way::wire) {
      node = target->node.empty() ? Document() : session.find(kube::kNodes, {}, target->node);
      port = {target->name, target->grant.assigned.mac, target->is_on_neutron()};
    } else {
      node = {};
    }
    // A node that does not run this pod network is part of the outside.
    if (!leg.tunnel && !ovn_annotation(node, "host-cidrs")) {
      result.hops.push_back({"external", destination.str()});
      break;
    }
    if (!leg.tunnel) result.hops.push_back({"underlay", "to " + node.name()});
    arrival = {leg.tunnel ? Arrival::Way::tunnel : Arrival::Way::wire,
               leg.packet,
               {},
               destination,
               leg.tunnel,
               arrival.backend,
               port};
  }

  if (start.is_to_service && !arrival.port && !result.drop &&
      result.last.destination == result.sent.destination) {
    if (result.hops.back().role == "external") result.hops.pop_back();
    result.drop = no_service(result.sent);
  }
  if (result.sent.source.address.is_unspecified()) result.sent.source.address = first_source(result);
  if (arrival.backend && !result.drop && *arrival.backend != result.last.destination.address)
    result.hops.back().steps.push_back(
        {"note", fmt::format("{} is not a backend that can be chosen on this way", *arrival.backend)});
  advise(session, start, result);
  return result;
}

json::object to_json(const Trace& trace) {
  const auto ends = [](const Packet& packet) {
    json::object out{{"source", packet.source.address.str()},
                     {"destination", packet.destination.address.str()}};
    if (packet.has_ports()) out["port"] = packet.destination.port;
    return out;
  };
  json::object out{{"verdict", trace.drop ? "dropped" : "delivered"},
                   {"summary", trace.verdict()},
                   {"protocol", trace.sent.protocol},
                   {"sent", ends(trace.sent)},
                   {"seen", ends(trace.last)}};
  if (!trace.notes.empty()) out["notes"] = json::array(trace.notes.begin(), trace.notes.end());
  if (trace.drop) out["drop"] = to_json(*trace.drop);
  for (const Hop& hop : trace.hops) operators::array_at(out, "hops").push_back(to_json(hop));
  return out;
}

// The first protocol that is dropped leads, since that is the one to look into.
void run_trace(const CommonOptions& common, const TraceOptions& options) {
  Session session(common);
  const std::vector<TraceStart> starts = resolve_ends(session, options);
  std::vector<Trace> traces =
      transformed(starts, [&](const TraceStart& start) { return trace(session, start); });
  std::ranges::stable_partition(traces, [](const Trace& each) { return each.drop.has_value(); });
  Trace& lead = traces.front();
  json::array protocols;
  for (const Trace& each : traces) protocols.push_back(to_json(each));
  for (const Trace& other : std::span(traces).subspan(1))
    lead.notes.push_back(
        fmt::format("The port has {} too. {}", upper_case(other.sent.protocol), other.verdict()));
  try {
    if (std::string note = why_unresolved(session, starts.front()); !note.empty())
      lead.notes.push_back(std::move(note));
  } catch (const Error& error) {
    lead.notes.push_back(
        fmt::format("Whether the client can resolve the name is not known: {}.", error.what()));
  }
  json::object whole = to_json(lead);
  if (traces.size() > 1) whole["protocols"] = std::move(protocols);
  print(common.output == "json"      ? pretty(whole) + "\n"
        : common.output == "mermaid" ? draw_mermaid(lead)
        : common.output == "html"    ? draw_page(lead)
                                     : draw_text(lead));
}

}  // namespace ovenbird::inspect
