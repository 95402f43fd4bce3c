#include "preview/cluster_state.hpp"

#include "host/dns_message.hpp"
#include "kube/watch_decoder.hpp"
#include "network/api/pod_reading.hpp"
#include "network/api/view_reading.hpp"

namespace ovenbird::preview {
namespace {

using inspect::Document;
using inspect::Session;

template <class View>
class Collector final : public kube::Sink {
 public:
  void upsert(JsonValue object, kube::Head& head) override {
    View view = View::read(object, head);
    view.key = head.key;
    views.insert_or_assign(views.end(), head.key, std::move(view));
  }
  void erase(const kube::Key&) override {}
  void keep(const kube::Key&) override {}
  void begin_list() override {}
  void end_list() override {}

  std::map<kube::Key, View> views;
};

// A kind that the cluster does not have has no objects.
void list_into(Session& session, const kube::Resource& kind, const std::string& fields, kube::Sink& sink) {
  kube::WatchDecoder decoder(sink);
  std::string token;
  try {
    do {
      const std::string path = fmt::format("{}?limit=2000&fieldSelector={}&continue={}", kind.path(),
                                           url_escape(fields), url_escape(token));
      decoder.begin_page(token.empty());
      inspect::finish(session.loop(),
                      session.client().stream({.path = path, .timeout = 90s},
                                              [&](std::string_view bytes) { decoder.feed_page(bytes); }));
      token = decoder.end_page();
    } while (!token.empty());
  } catch (const kube::ApiError& error) {
    if (error.status == kube::kForbidden)
      fail("a preview has to read the whole cluster's {}; that takes the ClusterRole ovenbird-inspect ({})",
           kind.plural, error.what());
    if (error.status != kube::kNotFound) throw;
  }
}

template <class View>
std::map<kube::Key, View> list_views(Session& session, const kube::Resource& kind,
                                     const std::string& fields = {}) {
  Collector<View> collector;
  list_into(session, kind, fields, collector);
  return std::move(collector.views);
}

template <const kube::Resource& Kind>
void list_cluster_policies(Session& session, ClusterState& state) {
  for (auto& [key, policy] : list_views<network::ClusterPolicyOf<Kind>>(session, Kind))
    state.cluster_policies[{Kind.kind, key.name}] = std::move(policy);
}

// Where the Service's port leads.
std::vector<SocketAddress> backends_of(Session& session, const Document& service, const Document& port) {
  std::vector<SocketAddress> backends;
  for (const Document& slice : session.list(kube::kEndpointSlices, service.name_space(),
                                            "kubernetes.io/service-name=" + service.name())) {
    for (const Document& target : slice["ports"].items()) {
      if (target["name"].text() != port["name"].text()) continue;
      for (const Document& endpoint : slice["endpoints"].items()) {
        for (const std::string& text : endpoint["addresses"].texts()) {
          if (const auto address = IpAddress::parse(text))
            backends.push_back({*address, static_cast<std::uint16_t>(target["port"].number())});
        }
      }
    }
  }
  return backends;
}

}  // namespace

PodState PodState::read(JsonValue object, kube::Head& head) {
  PodState pod;
  network::ContainerPorts ports;
  ports.all.emplace();
  std::string controller;
  network::read_sections(object, head,
                         [&](std::string_view section, std::string_view field, JsonValue value) {
                           if (section == "metadata" && field == "labels")
                             pod.traits.labels = kube::read_labels(value);
                           if (section == "metadata" && field == "ownerReferences")
                             controller = network::read_controller(value);
                           if (section == "status" && field == "podIPs")
                             network::read_pod_ips(value, pod.addresses);
                           if (section != "spec") return;
                           if (field == "nodeName") pod.node = value.text();
                           if (field == "hostNetwork") pod.is_on_host_network = value.boolean();
                           ports.read(field, value);
                         });
  pod.traits.ports = std::move(ports.named);
  pod.declared = std::move(*ports.all);
  pod.workload = network::workload_of(std::move(controller), pod.traits.labels);
  return pod;
}

ClusterState read_cluster(Session& session) {
  ClusterState state{
      .pods = list_views<PodState>(session, kube::kPods,
                                   "spec.hostNetwork=false,status.phase!=Succeeded,status.phase!=Failed"),
      .namespaces = list_views<network::Namespace>(session, kube::kNamespaces),
      .nodes = list_views<network::Node>(session, kube::kNodes),
      .policies = list_views<network::NetworkPolicy>(session, kube::kNetworkPolicies),
      .firewalls = list_views<network::EgressFirewall>(session, network::kEgressFirewalls),
      .egress_ips = list_views<network::EgressIp>(session, network::kEgressIps)};
  list_cluster_policies<network::kClusterNetworkPolicies>(session, state);
  list_cluster_policies<network::kAdminNetworkPolicies>(session, state);
  list_cluster_policies<network::kBaselineAdminNetworkPolicies>(session, state);
  return state;
}

Settings Settings::read(const Document& reported, const ClusterState& state) {
  Settings settings;
  network::NodeConfig& config = settings.config;
  const auto subnets = [&](const char* name) { return transformed(reported[name].texts(), Subnet::from); };
  config.host_network_namespace = reported["hostNetworkNamespace"].text(config.host_network_namespace);
  config.limits.object = reported["objectFlowLimit"].number(static_cast<std::int64_t>(config.limits.object));
  config.cluster_dns = transformed(reported["clusterDNS"].texts(), IpAddress::from);
  settings.service_ranges = subnets("serviceRanges");
  for (const Subnet& join : subnets("joinSubnets")) config.plan.join[join.family()] = join;
  std::vector<Subnet> ranges = subnets("clusterSubnets");
  if (ranges.empty()) {
    for (const auto& [key, node] : state.nodes) append(ranges, node.allocation.subnets);
  }
  if (ranges.empty()) fail("no node runs Ovenbird's pod network");
  for (const Subnet& range : ranges) config.plan.pod_network.subnets.push_back({range});
  return settings;
}

std::vector<Essential> read_essentials(Session& session, const Settings& settings) {
  Essential dns{"dns", "the cluster's DNS", Protocol::udp};
  std::vector<IpAddress> addresses = settings.config.cluster_dns;
  for (const Document& service : session.list(kube::kServices, "kube-system")) {
    for (const Document& port : service["spec"]["ports"].items()) {
      if (port["port"].number() != host::kDnsPort || port["protocol"].text() != "UDP") continue;
      append(dns.servers, backends_of(session, service, port));
      for (const std::string& own : service["spec"]["clusterIPs"].texts())
        std::erase(addresses, IpAddress::parse(own));
    }
  }
  for (const IpAddress& address : addresses) dns.servers.push_back({address, host::kDnsPort});

  Essential api{"api-server", "the API server"};
  const Document service = session.find(kube::kServices, "default", "kubernetes");
  for (const Document& port : service["spec"]["ports"].items())
    append(api.servers, backends_of(session, service, port));
  return {dns, api};
}

}  // namespace ovenbird::preview
