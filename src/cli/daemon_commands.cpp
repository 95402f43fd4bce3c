#include "base/log.hpp"
#include "base/process.hpp"
#include "cli/commands.hpp"
#include "cluster/manager.hpp"
#include "node/host/removal.hpp"
#include "operators/neutron/settings.hpp"
#include "operators/ovn/settings.hpp"
#include "ovsdb/remote.hpp"

// The programs that the chart runs.
namespace ovenbird::cli {
namespace {

void add_plan_flags(Flags& flags, network::AddressPlan& plan) {
  flags.add("--cluster-subnets", "CIDR/LENGTH,...", "10.244.0.0/16/24",
            "Pod ranges, each with the length of a node's part",
            [&](Text text) { plan.pod_network.subnets = read_list<network::ClusterSubnet>(text); });
  flags.add("--k8s-service-cidrs", "CIDR,...", "", "Service ranges, besides the cluster's ServiceCIDRs",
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
  add_kubeconfig_flags(flags, kube);
  flags.add("--k8s-apiserver", "URL", "", "The API server, in place of the one that the credentials name",
            [&](Text text) { kube.server = text; });
  flags.add("--metrics-bind-address", "ADDRESS:PORT", "", "Where to serve /healthz, /readyz and /metrics",
            [&](Text text) { metrics_address = read_bind_address(text); });
  flags.add("--log-level", "LEVEL", "info", "debug, info, warning or error", [](Text text) {
    using enum log::Level;
    log::set_level(read_choice<log::Level>(
        text, {{"debug", debug}, {"info", info}, {"warning", warning}, {"error", error}}));
  });
  flags.add("--log-format", "text|json", "text", "Of the lines on standard error",
            [](Text text) { log::set_json(read_choice<bool>(text, {{"text", false}, {"json", true}})); });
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
  network::NodeConfig& config = options.config;
  flags.add("--gateway-mode", "routed|shared|local", "routed",
            "routed leaves the NIC alone; the other two put it into a bridge", [&](Text text) {
              using enum network::GatewayMode;
              config.gateway_mode = read_choice<network::GatewayMode>(
                  text, {{"routed", routed}, {"shared", shared}, {"local", local}});
            });
  flags.add("--gateway-interface", "NIC", "",
            "The uplink; by default the node's NIC in routed mode, and else the default route's",
            [&](Text text) { options.gateway_interface = text; });
  flags.add("--gateway-nexthop", "IP,...", "", "The uplink's router; by default that of the default route",
            [&](Text text) { options.next_hops = read_addresses(text); });
  flags.add("--gateway-vlanid", "ID", "0", "Take the uplink's device for this VLAN as the uplink",
            [&](Text text) { options.gateway_vlan = read_number(text, 0, 4094); });
  flags.add("--physical-networks", "NAME:NIC,...", "",
            "Spare NICs that lead to the physical networks of localnet networks",
            [&](Text text) { config.physical_networks = read_physical_networks(text); });
  flags.add("--node-ip", "IP,...", "", "The addresses to prefer where the host has several",
            [&](Text text) { options.node_ips = read_addresses(text); });
  flags.add("--encap-ip", "IP", "",
            "This node's end of the tunnels; by default --node-ip, or the uplink's address",
            [&](Text text) { options.encap_ip = IpAddress::from(text); });
  flags.add("--encap-port", "PORT", std::to_string(config.encap_port), "The tunnels' UDP port",
            [&](Text text) { config.encap_port = read_number(text, 1, 65535); });
  flags.add("--mtu", "BYTES", "", "The pods' MTU; by default 100 less than that of the tunnels' link",
            [&](Text text) { options.mtu = read_number(text, 576, 65535); });
  flags.add("--datapath", "KIND", "kernel", "Open vSwitch's datapath: kernel or userspace", [&](Text text) {
    using enum network::Datapath;
    config.datapath = read_choice<network::Datapath>(text, {{"kernel", kernel}, {"userspace", userspace}});
  });
}

void add_folder_flags(Flags& flags, node::Options& options) {
  const auto add_folder = [&](const char* name, std::string& folder, const char* help) {
    flags.add(name, "PATH", folder, help, [&folder](Text text) { folder = read_absolute_path(text); });
  };
  add_folder("--ovs-run-dir", options.ovs_run_dir, "Where Open vSwitch has its sockets");
  add_folder("--run-dir", options.run_dir, "For the CNI socket and the record of sandboxes");
  add_folder("--cni-bin-dir", options.cni_bin_dir, "Where to install ovenbird-cni");
  add_folder("--cni-conf-dir", options.cni_conf_dir, "Where to write the network's configuration");
}

void add_node_flags(Flags& flags, node::Options& options) {
  add_plan_flags(flags, options.config.plan);
  add_gateway_flags(flags, options);
  add_probe_flags(flags, options.probes);
  add_process_flags(flags, options.kube, options.metrics_address);
  // The kubelet has the same default.
  flags.add("--node-name", "NAME", lower_case(host_name()), "This host's Node",
            [&](Text text) { options.config.name = read_object_name(text); });

  const auto add_remote = [&](const char* name, std::string& remote, const char* help) {
    flags.add(name, "REMOTE", remote, help, [&remote](Text text) {
      ovsdb::parse_remote(text);
      remote = text;
    });
  };
  add_remote("--nb-address", options.northbound, "This zone's Northbound database");
  add_remote("--sb-address", options.config.southbound, "This zone's Southbound database");
  add_folder_flags(flags, options);
  flags.add("--host-root", "PATH", "", "In a container, the folder that has the host's /run and /etc/default",
            [&](Text text) { options.host_root = read_absolute_path(text); });
  flags.add("--healthz-bind-address", "ADDRESS:PORT", ":10256",
            "Where load balancers ask for kube-proxy's /healthz",
            [&](Text text) { options.healthz_address = read_bind_address(text); });
  flags.add(
      "--pod-connection-limit", "COUNT", "",
      "How many connections of one pod are tracked, or 0 for any; by default an eighth of the host's table",
      [&](Text text) { options.pod_connection_limit = read_number(text, 0, 100'000'000); });
  flags.add("--unlimited-namespaces", "NAME,...", join(options.config.unlimited_namespaces, ","),
            "Their pods may have any number of connections", [&](Text text) {
              options.config.unlimited_namespaces = transformed(split(text, ','), read_object_name);
            });
  flags.add("--object-flow-limit", "COUNT", std::to_string(options.config.limits.object),
            "What one policy or Service may cost this node; a namespace's limits follow from it",
            [&](Text text) {
              options.config.limits.object =
                  read_number(text, 1000, static_cast<int>(network::kHighestObjectLimit));
            });
  flags.add(
      "--host-network-namespace", "NAME", options.config.host_network_namespace,
      "The namespace that stands for the hosts' network in NetworkPolicies; empty for none",
      [&](Text text) { options.config.host_network_namespace = text.empty() ? "" : read_object_name(text); });
  flags.add("--acl-logging-rate-limit", "COUNT", std::to_string(options.config.acl_logging_rate_limit),
            "How many lines a second each ACL may log",
            [&](Text text) { options.config.acl_logging_rate_limit = read_number(text, 1, 1'000'000); });
  flags.add(
      "--cluster-dns", "IP,...", "",
      "Whose answers count for rules with DNS names; by default those of kube-system's Services on UDP port 53",
      [&](Text text) { options.config.cluster_dns = transformed(split(text, ','), IpAddress::from); });
  const auto add_boolean = [&](const char* name, bool& value, const char* help) {
    flags.add(name, "true|false", value ? "true" : "false", help,
              [&value](Text text) { value = read_choice<bool>(text, {{"true", true}, {"false", false}}); });
  };
  add_boolean("--record-drops", options.records_drops,
              "Keep a history of dropped packets for `ovenbird flows`");
  add_boolean("--record-allowed", options.records_allowed, "Keep one of allowed connections too");
  flags.add("--cni-timeout", "SECONDS", std::to_string(options.cni_timeout.count()), "How long ADD may take",
            [&](Text text) { options.cni_timeout = std::chrono::seconds(read_number(text, 1, 110)); });
}

void add_leader_flags(Flags& flags, kube::LeaderOptions& options) {
  add_process_flags(flags, options.kube, options.metrics_address);
  flags.add("--lease-namespace", "NAME", "",
            "Where the Lease is; by default the namespace of the credentials",
            [&](Text text) { options.lease_namespace = read_object_name(text); });
  flags.add("--lease-duration", "SECONDS", std::to_string(options.lease_duration.count()),
            "How long a silent leader is waited for",
            [&](Text text) { options.lease_duration = std::chrono::seconds(read_number(text, 3, 3600)); });
}

void add_manager_flags(Flags& flags, cluster::Options& options) {
  add_plan_flags(flags, options.plan);
  add_probe_flags(flags, options.probes);
  add_leader_flags(flags, options);
  flags.add("--scale-deployment", "NAME", "",
            "Its own Deployment, to keep at two replicas, or at one on a single node",
            [&](Text text) { options.scaled_deployment = read_object_name(text); });
}

void add_operator_flags(Flags& flags, operators::OperatorOptions& options) {
  flags.add("--clusters-namespace", "NAME", options.clusters_namespace,
            "Where the Secrets of target clusters are; empty turns those off",
            [&](Text text) { options.clusters_namespace = text.empty() ? "" : read_object_name(text); });
  flags.add("--abandon-after", "SECONDS", std::to_string(options.abandon_after.count()),
            "How long a deleted resource waits for a target cluster that is missing", [&](Text text) {
              options.abandon_after = std::chrono::seconds(read_number(text, 1, 30 * 86400));
            });
  flags.add("--webhook-bind-address", "ADDRESS:PORT", "", "Where to serve the admission webhook",
            [&](Text text) { options.webhook_address = read_bind_address(text); });
  add_leader_flags(flags, options);
}

void add_ovn_operator_flags(Flags& flags, operators::ovn::Settings& settings) {
  flags.add("--ovn-image", "IMAGE", settings.ovn_image, "For resources that name no image",
            [&](Text text) { settings.ovn_image = text; });
  flags.add("--backup-image", "IMAGE", settings.backup_image, "With rclone, for buckets that name no image",
            [&](Text text) { settings.backup_image = text; });
  flags.add("--member-image", "IMAGE", settings.member_image,
            "Ovenbird's own, with the program for Raft members",
            [&](Text text) { settings.member_image = text; });
  flags.add("--image-pull-policy", "POLICY", settings.pull_policy, "Of those three images", [&](Text text) {
    settings.pull_policy =
        read_choice<Text>(text, {{"Always", text}, {"IfNotPresent", text}, {"Never", text}});
  });
  flags.add("--datapath", "KIND", "kernel", "Open vSwitch's datapath: kernel or userspace", [&](Text text) {
    settings.userspace = read_choice<bool>(text, {{"kernel", false}, {"userspace", true}});
  });
  flags.add("--shared-switch", "BOOL", "false",
            "Whether a new node's Open vSwitch belongs to the pod network", [&](Text text) {
              settings.shared_switch = read_choice<bool>(text, {{"true", true}, {"false", false}});
            });
  flags.add("--certificate-lifetime", "SECONDS", std::to_string(settings.certificate_lifetime.count()),
            "Of the certificates that the operator issues itself", [&](Text text) {
              settings.certificate_lifetime = std::chrono::seconds(read_number(text, 6, 10 * 365 * 86400));
            });
}

}  // namespace

void add_daemon_commands(Commands& commands) {
  const auto agent = commands.add<node::Options>(
      "node", "Build this node's OVN zone, and give its pods their network", node::run);
  add_node_flags(agent.first, agent.second);
  const auto manager = commands.add<cluster::Options>(
      "cluster-manager", "Hand out subnets, ids and egress IPs to nodes", cluster::run);
  add_manager_flags(manager.first, manager.second);

  const auto ovn = commands.add<std::pair<operators::OperatorOptions, operators::ovn::Settings>>(
      "ovn-operator", "Run OVNCentral and OVNChassis resources",
      [](const auto& both) { operators::ovn::run(both.first, both.second); });
  add_ovn_operator_flags(ovn.first, ovn.second.second);
  add_operator_flags(ovn.first, ovn.second.first);

  const auto neutron = commands.add<std::pair<operators::OperatorOptions, operators::neutron::Settings>>(
      "neutron-operator", "Run Neutron and NeutronMetadataAgent resources",
      [](const auto& both) { operators::neutron::run(both.first, both.second); });
  std::string& own_namespace = neutron.second.second.operator_namespace;
  neutron.first.add("--operator-namespace", "NAME", own_namespace,
                    "Where this operator runs, which NetworkPolicies let in",
                    [&own_namespace](Text text) { own_namespace = read_object_name(text); });
  neutron.first.add("--pod-ports-from", "NAMESPACE[/NAME]", "openstack",
                    "The Neutron in which NeutronNetworks make their ports; empty for none",
                    [&from = neutron.second.second.pod_ports_from](Text text) {
                      const std::size_t slash = text.find('/');
                      from = {text.empty() ? "" : read_object_name(text.substr(0, slash)),
                              slash == Text::npos ? "" : read_object_name(text.substr(slash + 1))};
                    });
  add_operator_flags(neutron.first, neutron.second.first);

  const auto release = commands.add<kube::LeaderOptions>(
      "release-networks",
      "Take the finalizers off all secondary networks, once the cluster managers have ended",
      cluster::release_networks);
  add_leader_flags(release.first, release.second);

  commands.add<std::monostate>(
      "release-uplink", "Move the host's addresses back to its NIC, once Open vSwitch has let go of it",
      [](std::monostate) { node::release_uplinks(); });

  const auto clean = commands.add<std::pair<node::Options, std::optional<node::SwitchOwner>>>(
      "clean-host", "Take the pod network off this host, once its agent has ended", [](const auto& both) {
        if (!both.second) fail("say whose Open vSwitch this host has, with --switch chart or --switch host");
        node::clean_host(both.first, *both.second);
      });
  auto& owner = clean.second.second;
  clean.first.add("--switch", "chart|host", "",
                  "Whose Open vSwitch it is: the chart's has to end, and the host's runs on",
                  [&owner](Text text) {
                    owner = read_choice<node::SwitchOwner>(
                        text, {{"chart", node::SwitchOwner::chart}, {"host", node::SwitchOwner::host}});
                  });
  add_folder_flags(clean.first, clean.second.first);
}

}  // namespace ovenbird::cli
