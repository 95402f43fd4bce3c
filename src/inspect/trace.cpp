#include "inspect/trace.hpp"

#include "base/containers.hpp"
#include "inspect/drawing.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

constexpr int kMaxLegs = 8;

// What to look at next, where a Service has no endpoints.
std::string why_no_endpoints(Session& session, const std::string& object, const std::string& node) {
  const std::vector<std::string_view> parts = split(object, '/');
  if (parts.size() != 3 || parts[0] != "Service") return {};
  const std::string name_space(parts[1]);
  try {
    const Document service = session.find(kube::kServices, name_space, std::string(parts[2]));
    const std::string selector = join(service["spec"]["selector"].fields(), ",", [](const auto& label) {
      return label.first + "=" + label.second.text();
    });
    if (selector.empty())
      return " It has no selector, so its EndpointSlices have to be written by something else.";
    const std::vector<Document> pods = session.list(kube::kPods, name_space, selector);
    if (pods.empty()) return fmt::format(" Its selector {} matches no pod.", selector);
    std::vector<std::string> nodes;
    for (const Document& pod : pods) {
      if (pod.is("Ready")) nodes.push_back(pod["spec"]["nodeName"].text());
    }
    sort_unique(nodes);
    if (nodes.empty())
      return fmt::format(" Its selector {} matches {} pod{}, and none is ready.", selector, pods.size(),
                         pods.size() == 1 ? "" : "s");
    std::vector<std::string> names;
    for (const Document& port : service["spec"]["ports"].items()) {
      if (port["targetPort"].value().is_string()) names.push_back(port["targetPort"].text());
    }
    const bool is_local = service["spec"]["externalTrafficPolicy"].text() == "Local" ||
                          service["spec"]["internalTrafficPolicy"].text() == "Local";
    if (!names.empty() && (!is_local || contains(nodes, node)))
      return fmt::format(" It has ready pods, so see that they declare a port named {}.",
                         join(names, " and "));
    return fmt::format(" Its ready pods are on {}.", join(nodes, ", "));
  } catch (const kube::ApiError&) {
    return {};
  }
}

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

}  // namespace

std::string Trace::question() const {
  std::string protocol = sent.protocol;
  for (char& letter : protocol) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return fmt::format("{} from {} to {}", protocol, with_address(from, {sent.source.address}),
                     with_address(to, sent.destination));
}

std::string Trace::verdict() const {
  const Hop& end = hops.back();
  if (drop) return fmt::format("Dropped on {}: {}", end.node, drop->message);
  if (end.role == "external")
    return fmt::format("Delivered to the network outside, for {}, from {}.", show(last.destination),
                       last.source.address);
  const std::string where = fmt::format("Delivered to {} {} at {}, which sees {} as the source.",
                                        end.role == "host" ? "the host" : "the " + end.role, end.name,
                                        show(last.destination), last.source.address);
  return last.has_ports()
             ? fmt::format("{} If the connection fails, see whether anything there listens on port {}.",
                           where, last.destination.port)
             : where;
}

Trace trace(Session& session, const TraceOptions& options) {
  auto [node, arrival, from, to, is_to_service] = resolve_ends(session, options);
  Trace result{from, to, arrival.packet};
  if (arrival.way == Arrival::Way::wire)
    result.hops.push_back({"external", arrival.packet.source.address.str()});
  for (int count = 0;; ++count) {
    Leg leg = read_leg(session.ask(node, {{"trace", to_json(arrival)}})["leg"]);
    if (leg.hops.empty()) fail("the agent on {} has told of no hop", node.name());
    append_hops(result.hops, std::move(leg.hops));
    result.last = leg.packet;
    result.drop = leg.drop;
    if (leg.drop || (!leg.tunnel && !leg.is_on_wire)) break;
    if (count == kMaxLegs) {
      result.drop = {"loop", "The packet goes round between the nodes."};
      break;
    }
    const IpAddress destination = leg.packet.destination.address;
    if (leg.tunnel && leg.tunnel->to_node.empty()) fail("the tunnel to {} leads to no node", leg.tunnel->to);
    node = leg.tunnel ? session.get(kube::kNodes, {}, leg.tunnel->to_node) : node_with(session, destination);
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
               arrival.backend};
  }

  if (is_to_service && !result.drop && result.last.destination == result.sent.destination) {
    if (result.hops.back().role == "external") result.hops.pop_back();
    result.drop = no_service(result.sent);
  }
  if (result.sent.source.address.is_unspecified()) result.sent.source.address = first_source(result);
  if (result.drop && result.drop->cause == "no-endpoints" && !result.drop->objects.empty())
    result.drop->message += why_no_endpoints(session, result.drop->objects.front(), result.hops.back().node);
  if (arrival.backend && !result.drop && *arrival.backend != result.last.destination.address)
    result.hops.back().steps.push_back(
        {"note", fmt::format("{} is not a backend that can be chosen on this way", options.backend)});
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
  if (trace.drop) out["drop"] = to_json(*trace.drop);
  for (const Hop& hop : trace.hops) operators::array_at(out, "hops").push_back(to_json(hop));
  return out;
}

void run_trace(const CommonOptions& common, const TraceOptions& options) {
  Session session(common);
  const Trace result = trace(session, options);
  print(common.output == "json"      ? pretty(to_json(result)) + "\n"
        : common.output == "mermaid" ? draw_mermaid(result)
        : common.output == "html"    ? draw_page(result)
                                     : draw_text(result));
}

}  // namespace ovenbird::inspect
