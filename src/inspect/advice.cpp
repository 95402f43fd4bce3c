#include "inspect/advice.hpp"

#include <set>

#include "inspect/egress_problems.hpp"
#include "inspect/nearest_rule.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

// What to look at next, where a Service has no endpoints.
std::string why_no_endpoints(Session& session, const std::string& object, const std::string& node) {
  const std::vector<std::string_view> parts = split(object, '/');
  if (parts.size() != 3 || parts[0] != "Service") return {};
  const std::string name_space(parts[1]);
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
    return fmt::format(" It has ready pods, so see that they declare a port named {}.", join(names, " and "));
  return fmt::format(" Its ready pods are on {}.", join(nodes, ", "));
}

// A pod that declares no port at all says nothing of where it listens.
std::string undeclared_port(Session& session, const TraceStart& start, const Packet& packet) {
  if (!start.service || !packet.has_ports()) return {};
  const Document pod = pod_with(session, packet.destination.address);
  auto declared = transformed(ports_of_pod(pod), [](const Document& port) {
    return fmt::format("{}/{}", port["containerPort"].number(), lower_case(port["protocol"].text()));
  });
  const std::string reached = fmt::format("{}/{}", packet.destination.port, packet.protocol);
  if (declared.empty() || contains(declared, reached)) return {};
  sort_unique(declared);
  const std::string service = fmt::format("{}/{}", start.service.name_space(), start.service.name());
  return fmt::format("{}, but the pod {} declares only {}.",
                     start.is_to_service
                         ? fmt::format("The targetPort of the Service {} is {}", service, reached)
                         : fmt::format("The Service {} is headless, so the port stays {}", service, reached),
                     pod.name(), some_of(declared, 6));
}

std::string why_no_egress_ip(Session& session, const std::string& object) {
  std::string text;
  auto causes = unheld_egress_ips(session);
  for (const auto& [address, cause] : causes[object.substr(object.find('/') + 1)]) {
    text += " " + cause + ".";
    text[text.size() - cause.size() - 1] = static_cast<char>(std::toupper(cause.front()));
  }
  return text;
}

// OVN has only their ids.
void name_security_groups(Session& session, const TraceStart& start, Trace& trace) {
  std::set<std::string> ports = {start.arrival.port.value().name};
  if (start.target_port) ports.insert(start.target_port->name);
  std::vector<std::string*> texts;
  if (trace.drop && trace.drop->cause == "security-group" && !trace.drop->objects.empty()) {
    std::vector<std::string>& objects = trace.drop->objects;
    ports.insert(objects.front().substr(objects.front().find('/') + 1));
    objects.erase(objects.begin());
    texts = transformed(objects, [](std::string& object) { return &object; });
    texts.push_back(&trace.drop->message);
  }
  for (Hop& hop : trace.hops) append(texts, transformed(hop.steps, [](Step& step) { return &step.object; }));
  try {
    for (const std::string& port : ports) {
      for (const auto& [id, name] : find_neutron_port(session, port).security_groups) {
        for (std::string* text : texts) {
          if (const auto at = text->find(id); at != std::string::npos && !name.empty())
            text->replace(at, id.size(), name);
        }
      }
    }
  } catch (const Error& error) {
    trace.notes.push_back(fmt::format("The security groups' names are not known: {}.", error.what()));
  }
}

}  // namespace

void advise(Session& session, const TraceStart& start, Trace& trace) {
  const auto if_allowed = [](const auto& find_out) {
    try {
      return find_out();
    } catch (const kube::ApiError&) {
      return std::string();
    }
  };
  trace.wrong_port = if_allowed([&] { return undeclared_port(session, start, trace.last); });
  if (start.arrival.port && start.arrival.port->is_neutrons) name_security_groups(session, start, trace);
  if (!trace.drop) return;
  Drop& drop = *trace.drop;
  drop.message += if_allowed([&]() -> std::string {
    if (drop.cause == "policy")
      return start.arrival.port ? "" : nearest_rule(session, trace.last, drop.direction);
    if (drop.objects.empty()) return {};
    if (drop.cause == "no-egress-ip") return why_no_egress_ip(session, drop.objects.front());
    return drop.cause == "no-endpoints"
               ? why_no_endpoints(session, drop.objects.front(), trace.hops.back().node)
               : "";
  });
  if (!trace.wrong_port.empty()) drop.message = trace.wrong_port + " " + drop.message;
}

}  // namespace ovenbird::inspect
