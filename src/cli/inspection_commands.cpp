#include "base/containers.hpp"
#include "base/files.hpp"
#include "cli/commands.hpp"
#include "inspect/check/check.hpp"
#include "inspect/check/probe.hpp"
#include "inspect/flows/flows.hpp"
#include "inspect/on_node/answer.hpp"
#include "inspect/status.hpp"
#include "inspect/terminal.hpp"
#include "inspect/trace.hpp"
#include "preview/preview.hpp"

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
  flags.add("--timeout", "TIME", fmt::format("{}s", options.timeout.count()), "How long to wait for an agent",
            [&](Text text) { options.timeout = read_duration(text); });
  add_kubeconfig_flags(flags, options.kube);
  flags.add("--as", "USER", "", "Act as this user or service account",
            [&](Text text) { options.kube.as_user = text; });
  flags.add_repeated("--as-group", "GROUP", "With --as: as a member of this group", options.kube.as_groups);
}

void add_trace_command(Commands& commands) {
  const auto trace = commands.add<Inspection<inspect::TraceOptions>>(
      "trace", "Show the way that a connection takes, or why it is dropped",
      [](const auto& all) { inspect::run_trace(all.common, all.own); });
  Flags& flags = trace.first;
  inspect::TraceOptions& options = trace.second.own;
  flags.add("FROM", "", "", "pod/NAME, deploy/NAME, svc/NAME, node/NAME, Neutron's port/NAME or an address",
            [&](Text text) { options.from = text; });
  flags.add("TO", "", "",
            "The same or a DNS name, with :PORT. pod/NAMESPACE/NAME is a pod of another namespace.",
            [&](Text text) { options.to = text; });
  constexpr const char* kProtocols = "tcp|udp|sctp|icmp";
  flags.add("-p,--protocol", kProtocols, "", "By default each that the port has, or TCP",
            [&](Text text) { options.protocol = one_of(text, kProtocols); });
  flags.add("--family", "ipv4|ipv6", "", "By default the first of TO that FROM has too", [&](Text text) {
    options.family = one_of(text, "ipv4|ipv6|4|6").ends_with('4') ? Family::v4 : Family::v6;
  });
  flags.add("--via", "NODE", "", "The node where a packet from the outside enters",
            [&](Text text) { options.via = read_object_name(text); });
  flags.add("--backend", "POD", "",
            "The backend to follow where a Service has several: pod/NAME or an address",
            [&](Text text) { options.backend = text; });
  flags.add("--network", "NAME", "", "The secondary network or the interface that a pod is to take",
            [&](Text text) { options.network = text; });
  add_common_flags(flags, trace.second.common, "Of the pods and Services; by default the context's",
                   "text|json|mermaid|html");
  flags.command().footer(
      "Examples:\n"
      "  ovenbird trace -n shop pod/web svc/db:5432\n"
      "  ovenbird trace -n shop 203.0.113.9 svc/web --via worker-2\n"
      "  ovenbird trace pod/shop/web 192.0.2.53:53 -p udp -o html > way.html");
}

void add_flows_command(Commands& commands) {
  const auto flows = commands.add<Inspection<inspect::FlowsOptions>>(
      "flows", "Show what was dropped and why, and what is allowed",
      [](const auto& all) { inspect::run_flows(all.common, all.own); });
  Flags& flags = flows.first;
  inspect::FlowsOptions& options = flows.second.own;
  flags.add_switch("-A,--all-namespaces", "The flows of the whole cluster", options.of_all_namespaces);
  flags.add("--pod", "NAME", "", "Only those of this pod, or of the workload of that name",
            [&](Text text) { options.pod = read_object_name(text.substr(text.rfind('/') + 1)); });
  flags.add("--verdict", "dropped|allowed", "", "By default both",
            [&](Text text) { options.verdict = one_of(text, "dropped|allowed"); });
  flags.add("--since", "TIME", "5m", "How far to look back",
            [&](Text text) { options.since = read_duration(text); });
  flags.add_switch("-f,--follow", "Go on showing new ones until interrupted", options.follows);
  add_common_flags(flags, flows.second.common, "Flows with an end in it; by default the context's",
                   "text|json|html");
  flags.command().footer(
      "Examples:\n"
      "  ovenbird flows -n shop --verdict dropped --since 1h\n"
      "  ovenbird flows -n shop --pod web --follow\n"
      "  ovenbird flows -A -o html > flows.html");
}

void add_preview_command(Commands& commands) {
  const auto command = commands.add<Inspection<preview::Options>>(
      "preview", "Show what a change of policies or labels would close and open, without making it",
      [](const auto& all) { return preview::run(all.common, all.own); });
  Flags& flags = command.first;
  preview::Options& options = command.second.own;
  flags.add_repeated("-f,--filename", "PATH", "Manifests: a file, a folder, or - for standard input",
                     options.files);
  flags.add_switch("--delete", "As if its policies were deleted, and not applied", options.deletes);
  flags.add_switch("--fail-on-break", "Exit with 1 if something in use would close", options.fails_on_break);
  flags.add("--since", "TIME", "1h", "How long a recorded connection or drop counts as recent",
            [&](Text text) { options.since = read_duration(text); });
  add_common_flags(flags, command.second.common, "Of objects that name none; by default the context's",
                   "text|json|markdown");
  flags.command().footer(
      "Examples:\n"
      "  ovenbird preview -n shop -f policies/\n"
      "  helm template shop ./chart | ovenbird preview -n shop -f - --fail-on-break");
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
  add_flows_command(commands);
  add_preview_command(commands);
  add_check_command(commands);
  add_helper_commands(commands);
}

}  // namespace ovenbird::cli
