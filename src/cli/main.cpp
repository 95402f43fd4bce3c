#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>
#include <deque>

#include "base/log.hpp"
#include "cli/values.hpp"
#include "cluster/manager.hpp"
#include "host/routing.hpp"
#include "host/uplink.hpp"
#include "node/options.hpp"
#include "ovsdb/remote.hpp"

namespace ovenbird::cli {
namespace {

using Text = std::string_view;

// The flags of one command. A default is text too, and goes through the same reader as what a user gives.
class Flags {
 public:
  Flags(CLI::App& app, const std::string& name, const std::string& summary)
      : command_(*app.add_subcommand(name, summary)) {}

  // With an empty default, `read` is called only when the flag is given.
  void add(const std::string& name, const std::string& value_name, const std::string& fallback,
           const std::string& help, std::function<void(Text)> read) {
    Flag& flag = flags_.emplace_back(name, fallback, std::move(read));
    flag.option = command_.add_option(name, flag.value, help)->type_name(value_name)->default_str(fallback);
    // The chart's extraArgs come after its own flags, and may repeat one.
    flag.option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

  bool chosen() const { return command_.parsed(); }

  void read() const {
    for (const Flag& flag : flags_) {
      try {
        if (!flag.value.empty() || !flag.option->get_default_str().empty()) flag.read(trim(flag.value));
      } catch (const Error& error) {
        fail("{}: {}", flag.name, error.what());
      }
    }
  }

 private:
  struct Flag {
    Flag(std::string flag_name, std::string fallback, std::function<void(Text)> reader)
        : name(std::move(flag_name)), value(std::move(fallback)), read(std::move(reader)) {}

    std::string name;
    std::string value;
    std::function<void(Text)> read;
    CLI::Option* option = nullptr;
  };

  CLI::App& command_;
  std::deque<Flag> flags_;
};

void add_plan_flags(Flags& flags, network::AddressPlan& plan, const std::string& default_services) {
  flags.add("--cluster-subnets", "CIDR/LENGTH,...", "10.244.0.0/16/24",
            "Pod ranges, each with the length of a node's part",
            [&](Text text) { plan.cluster_subnets = read_list<network::ClusterSubnet>(text); });
  flags.add("--k8s-service-cidrs", "CIDR,...", default_services, "The API server's Service ranges",
            [&](Text text) { plan.service_subnets = read_list<Subnet>(text); });
  for (const Family family : kFamilies) {
    const auto add = [&](const char* before, const char* after, PerFamily<Subnet>& subnets,
                         const char* help) {
      flags.add(fmt::format("--{}-v{}-{}-subnet", before, by_family(family, 4, 6), after), "CIDR",
                subnets[family].str(), help,
                [&subnets, family](Text text) { subnets[family] = read_subnet(text, family); });
    };
    add("gateway", "join", plan.join, "Between the cluster router and the gateway routers");
    add("gateway", "masquerade", plan.masquerade, "Stand-in addresses between a host and OVN");
    add("cluster-manager", "transit", plan.transit, "Between the nodes' zones");
  }
}

void add_process_flags(Flags& flags, kube::ConfigSource& kube,
                       std::optional<SocketAddress>& metrics_address) {
  flags.add("--k8s-kubeconfig,--kubeconfig", "PATH", "",
            "By default KUBECONFIG, the pod's service account, or ~/.kube/config",
            [&](Text text) { kube.kubeconfig = text; });
  flags.add("--context", "NAME", "", "The kubeconfig's context to use",
            [&](Text text) { kube.context = text; });
  flags.add("--k8s-apiserver", "URL", "", "The API server, in place of the one that the credentials name",
            [&](Text text) { kube.server = text; });
  flags.add("--metrics-bind-address", "ADDRESS:PORT", "", "Where to serve /healthz, /readyz and /metrics",
            [&](Text text) { metrics_address = read_bind_address(text); });
  flags.add("--log-level", "LEVEL", "info", "debug, info, warning or error", [](Text text) {
    using enum log::Level;
    log::set_level(read_choice<log::Level>(
        text, {{"debug", debug}, {"info", info}, {"warning", warning}, {"error", error}}));
  });
}

void add_probe_flags(Flags& flags, network::ProbeConfig& probes) {
  flags.add("--egressip-reachability-total-timeout", "SECONDS", "1",
            "How long a node may be silent before its egress IPs move; 0 turns probing off",
            [&](Text text) { probes.timeout = read_probe_timeout(text); });
  flags.add("--egressip-node-healthcheck-port", "PORT", std::to_string(probes.port),
            "The TCP port to probe nodes on, where nothing has to listen",
            [&](Text text) { probes.port = read_number(text, 1, 65535); });
}

void add_gateway_flags(Flags& flags, node::Options& options) {
  network::NodeConfig& config = options.network;
  flags.add("--gateway-mode", "MODE", "shared",
            "shared: pods reach the outside through OVN; local: through the host", [&](Text text) {
              using enum network::GatewayMode;
              config.gateway_mode =
                  read_choice<network::GatewayMode>(text, {{"shared", shared}, {"local", local}});
            });
  flags.add("--gateway-interface", "NIC", "", "The uplink; by default the NIC with the default route",
            [&](Text text) { options.gateway_interface = text; });
  flags.add("--gateway-nexthop", "IP,...", "", "The uplink's router; by default that of the default route",
            [&](Text text) { options.next_hops = read_addresses(text); });
  flags.add("--gateway-vlanid", "ID", "0", "Take the uplink's device for this VLAN as the uplink",
            [&](Text text) { options.gateway_vlan = read_number(text, 0, 4094); });
  flags.add("--node-ip", "IP,...", "", "The addresses to prefer where the host has several",
            [&](Text text) { options.node_ips = read_addresses(text); });
  flags.add("--encap-ip", "IP", "",
            "This node's end of the tunnels; by default --node-ip, or the uplink's address",
            [&](Text text) { options.encap_ip = IpAddress::from(text); });
  flags.add("--encap-port", "PORT", std::to_string(config.encap_port), "The tunnels' UDP port",
            [&](Text text) { config.encap_port = read_number(text, 1, 65535); });
  flags.add("--mtu", "BYTES", std::to_string(config.mtu), "The pods' MTU",
            [&](Text text) { config.mtu = read_number(text, 576, 65535); });
  flags.add("--datapath", "KIND", "kernel", "Open vSwitch's datapath: kernel or userspace", [&](Text text) {
    using enum network::Datapath;
    config.datapath = read_choice<network::Datapath>(text, {{"kernel", kernel}, {"userspace", userspace}});
  });
}

void add_node_flags(Flags& flags, node::Options& options) {
  add_plan_flags(flags, options.network.plan, "10.96.0.0/12");
  add_gateway_flags(flags, options);
  add_probe_flags(flags, options.probes);
  add_process_flags(flags, options.kube, options.metrics_address);
  flags.add("--node-name", "NAME", default_node_name(), "This host's Node",
            [&](Text text) { options.network.name = read_object_name(text); });

  const auto add_remote = [&](const char* name, std::string& remote, const char* help) {
    flags.add(name, "REMOTE", remote, help, [&remote](Text text) {
      ovsdb::parse_remote(text);
      remote = text;
    });
  };
  add_remote("--nb-address", options.northbound, "This zone's Northbound database");
  add_remote("--sb-address", options.network.southbound, "This zone's Southbound database");
  const auto add_folder = [&](const char* name, std::string& folder, const char* help) {
    flags.add(name, "PATH", folder, help, [&folder](Text text) { folder = read_absolute_path(text); });
  };
  add_folder("--ovs-run-dir", options.ovs_run_dir, "Where Open vSwitch has its sockets");
  add_folder("--run-dir", options.run_dir, "For the CNI socket and the record of sandboxes");
  add_folder("--cni-bin-dir", options.cni_bin_dir, "Where to install ovenbird-cni");
  add_folder("--cni-conf-dir", options.cni_conf_dir, "Where to write the network's configuration");
  flags.add("--cni-timeout", "SECONDS", std::to_string(options.cni_timeout.count()), "How long ADD may take",
            [&](Text text) { options.cni_timeout = std::chrono::seconds(read_number(text, 1, 110)); });
}

void add_manager_flags(Flags& flags, cluster::Options& options) {
  add_plan_flags(flags, options.plan, "");
  add_probe_flags(flags, options.probes);
  add_process_flags(flags, options.kube, options.metrics_address);
  flags.add("--lease-namespace", "NAME", "",
            "Where the Lease is; by default the namespace of the credentials",
            [&](Text text) { options.lease_namespace = read_object_name(text); });
  flags.add("--lease-duration", "SECONDS", std::to_string(options.lease_duration.count()),
            "How long a silent leader is waited for",
            [&](Text text) { options.lease_duration = std::chrono::seconds(read_number(text, 3, 3600)); });
}

void release_uplink() {
  host::Routing routing;
  for (const std::string& nic : host::release_uplinks(routing))
    log::info("gave {} its addresses and routes back", nic);
}

// Last first, as CLI11 wants them. It would take the next flag for the value of an empty --flag=.
std::vector<std::string> arguments(int argc, char** argv) {
  std::vector<std::string> words;
  for (int i = argc - 1; i > 0; --i) {
    Text word = argv[i];
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      words.emplace_back();
      word.remove_suffix(1);
    }
    words.emplace_back(word);
  }
  return words;
}

int run(int argc, char** argv) {
  CLI::App app("A pod network for Kubernetes on OVN.", "ovenbird");
  app.set_version_flag("--version", "ovenbird " OVENBIRD_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(44);

  node::Options node_options;
  Flags node(app, "node", "Build this node's OVN zone, and give its pods their network");
  add_node_flags(node, node_options);
  cluster::Options manager_options;
  Flags manager(app, "cluster-manager", "Hand out subnets, ids and egress IPs to nodes");
  add_manager_flags(manager, manager_options);
  const Flags release(app, "release-uplink",
                      "Move the host's addresses back to its NIC, once Open vSwitch has let go of it");

  try {
    app.parse(arguments(argc, argv));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    fail("{}; see --help", error.what());
  }
  if (node.chosen()) {
    node.read();
    node::run(node_options);
  } else if (manager.chosen()) {
    manager.read();
    cluster::run(manager_options);
  } else if (release.chosen()) {
    release_uplink();
  } else {
    fail("name a command: node, cluster-manager or release-uplink; see --help");
  }
  return 0;
}

}  // namespace
}  // namespace ovenbird::cli

int main(int argc, char** argv) {
  try {
    return ovenbird::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ovenbird: %s\n", error.what());
    return 1;
  }
}
