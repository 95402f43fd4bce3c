#include "base/containers.hpp"
#include "base/files.hpp"
#include "cli/commands.hpp"
#include "inspect/check/check.hpp"
#include "inspect/check/probe.hpp"
#include "inspect/on_node/answer.hpp"
#include "inspect/status.hpp"
#include "inspect/terminal.hpp"
#include "inspect/trace.hpp"

// The commands for people, and the two that those run on the nodes.
namespace ovenbird::cli {
namespace {

template <class Own>
struct Inspection {
  inspect::CommonOptions common;
  Own own;
};

// In any case of letters.
std::string one_of(Text text, Text choices) {
  std::string word = lower_case(text);
  if (!contains(split(choices, '|'), word))
    fail("{} is not one of {}", quote(text), join(split(choices, '|'), ", "));
  return word;
}

void add_common_flags(Flags& flags, inspect::CommonOptions& options, const char* namespace_help,
                      const char* formats) {
  flags.add("-n,--namespace", "NAME", "", namespace_help,
            [&](Text text) { options.name_space = read_object_name(text); });
  flags.add("-o,--output", formats, "text", "The form of the answer",
            [&options, formats](Text text) { options.output = one_of(text, formats); });
  add_kubeconfig_flags(flags, options.kube);
}

void add_trace_command(Commands& commands) {
  const auto trace = commands.add<Inspection<inspect::TraceOptions>>(
      "trace", "Show the way that a connection takes, or why it is dropped",
      [](const auto& all) { inspect::run_trace(all.common, all.own); });
  Flags& flags = trace.first;
  inspect::TraceOptions& options = trace.second.own;
  flags.add("FROM", "", "", "pod/NAME, svc/NAME, node/NAME or an address",
            [&](Text text) { options.from = text; });
  flags.add("TO", "", "", "The same, with :PORT. pod/NAMESPACE/NAME is a pod of another namespace.",
            [&](Text text) { options.to = text; });
  constexpr const char* kProtocols = "tcp|udp|sctp|icmp";
  flags.add("-p,--protocol", kProtocols, "", "By default that of the port, or TCP",
            [&](Text text) { options.protocol = one_of(text, kProtocols); });
  flags.add("--family", "ipv4|ipv6", "", "By default the first of TO that FROM has too", [&](Text text) {
    options.family = one_of(text, "ipv4|ipv6|4|6").ends_with('4') ? Family::v4 : Family::v6;
  });
  flags.add("--via", "NODE", "", "The node where a packet from the outside enters",
            [&](Text text) { options.via = read_object_name(text); });
  flags.add("--backend", "POD", "",
            "The backend to follow where a Service has several: pod/NAME or an address",
            [&](Text text) { options.backend = text; });
  add_common_flags(flags, trace.second.common, "Of the pods and Services; by default the context's",
                   "text|json|mermaid|html");
  flags.command().footer(
      "Examples:\n"
      "  ovenbird trace -n shop pod/web svc/db:5432\n"
      "  ovenbird trace -n shop 203.0.113.9 svc/web --via worker-2\n"
      "  ovenbird trace pod/shop/web 192.0.2.53:53 -p udp -o html > way.html");
}

void add_check_command(Commands& commands) {
  const auto check = commands.add<Inspection<inspect::CheckOptions>>(
      "check", "Try the network with real packets, from pods that it starts and removes",
      [](const auto& all) { return inspect::run_check(all.common, all.own); });
  inspect::CheckOptions& options = check.second.own;
  check.first.add("--nodes", "NODE,...", "", "By default the first six that are Ready", [&](Text text) {
    for (const Text name : split(text, ',')) options.nodes.push_back(read_object_name(name));
  });
  check.first.add("--external", "IP:PORT", "", "A TCP server outside the cluster, for the ways out",
                  [&](Text text) {
                    options.external = SocketAddress::parse(text);
                    if (!options.external) fail("{} is not an IP address with a port", quote(text));
                  });
  check.first.add("--egress-ip", "IP", "", "A free address to try as an egress IP",
                  [&](Text text) { options.egress_ip = IpAddress::from(text); });
  check.first.add("--port", "PORT", "",
                  "For the probes, also on two hosts; by default one from 20000 to 29999",
                  [&](Text text) { options.port = read_number(text, 1024, 65534); });
  add_common_flags(check.first, check.second.common, "Where to put the probes; by default a new one",
                   "text|json");
}

void add_helper_commands(Commands& commands) {
  const auto probe = commands.add<inspect::ProbeOptions>(
      "probe", "Answer the probes of `check`; on an outside host, for its --external", inspect::run_probe);
  inspect::ProbeOptions& options = probe.second;
  probe.first.add("--addresses", "IP,...", "0.0.0.0", "Where to listen",
                  [&](Text text) { options.addresses = read_addresses(text); });
  probe.first.add("--groups", "IP,...", "", "Multicast groups to answer in too",
                  [&](Text text) { options.groups = transformed(split(text, ','), IpAddress::from); });
  probe.first.add("--port", "PORT", "7090", "For TCP and UDP",
                  [&](Text text) { options.port = read_number(text, 1, 65535); });
  probe.first.add("--name", "NAME", "probe", "To answer with",
                  [&](Text text) { options.name = read_object_name(text); });
  probe.first.add("--attempts", "JSON", "", "What to try, as `check` writes it",
                  [&](Text text) { options.attempts = text; });

  const auto reply = [](std::monostate) { inspect::print(inspect::answer(read_file("/dev/stdin"))); };
  commands.add<std::monostate>("answer", "Answer an Inquiry for the agent", reply).first.command().group("");
}

}  // namespace

void add_inspection_commands(Commands& commands) {
  const auto status = commands.add<inspect::CommonOptions>(
      "status", "Show the nodes, the egress IPs and the operators' resources", inspect::run_status);
  add_common_flags(status.first, status.second, "Show only its resources", "text|json");
  add_trace_command(commands);
  add_check_command(commands);
  add_helper_commands(commands);
}

}  // namespace ovenbird::cli
