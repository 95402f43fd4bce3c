#include "fuzz/parsers.hpp"

#include <boost/json/parse.hpp>
#include <sstream>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cluster/networks/address_pools.hpp"
#include "cni/protocol.hpp"
#include "host/connection_table.hpp"
#include "kube/config.hpp"
#include "kube/watch_decoder.hpp"
#include "network/flows/flow.hpp"
#include "node/dns/answer_reader.hpp"
#include "node/dns/tap_flows.hpp"
#include "node/flows/flood_detector.hpp"
#include "operators/neutron/pod_ports/clouds_file.hpp"
#include "operators/ovn/member/log_text.hpp"
#include "operators/ovn/member/replies.hpp"
#include "operators/ovn/member/report.hpp"
#include "ovsdb/diff.hpp"
#include "ovsdb/framer.hpp"
#include "preview/manifests.hpp"
#include "preview/validation.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::fuzz {
namespace {

using namespace network;

// Making a zone takes far longer than parsing, so the fuzzer spends one on only some of its inputs.
std::size_t inputs_per_zone = 1;

bool gets_zone(std::string_view input) { return std::hash<std::string_view>()(input) % inputs_per_zone == 0; }

void promise(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

bool accepts(FunctionRef<void()> parse) {
  try {
    parse();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void in_pieces(std::string_view input, std::size_t size, FunctionRef<void(std::string_view)> feed) {
  for (std::size_t at = 0; at < input.size(); at += size) feed(input.substr(at, size));
}

bool is_json(const std::string& text) {
  boost::system::error_code error;
  json::parse(text, error);
  return !error;
}

template <class View>
bool watch_into(kube::Store<View>& store, std::string_view input) {
  kube::Store<View> other;
  const bool whole = accepts([&] { kube::WatchDecoder(store).feed(input); });
  kube::WatchDecoder decoder(other);
  const bool cut =
      accepts([&] { in_pieces(input, 7, [&](std::string_view piece) { decoder.feed(piece); }); });
  promise(whole == cut && store.all() == other.all(), "a watch reads the same however it is cut");
  const auto list = [&](std::size_t size) {
    kube::Store<View> listed;
    kube::WatchDecoder pages(listed);
    const bool ok = accepts([&] {
      pages.begin_page(true);
      in_pieces(input, size, [&](std::string_view piece) { pages.feed_page(piece); });
      pages.end_page();
    });
    return std::pair(ok, listed.all());
  };
  const auto listed = list(input.size());
  promise(listed == list(3), "a list reads the same however it is cut");
  if (listed.first) return true;
  return whole;
}

template <class... Views>
bool watch_alone(std::string_view input) {
  std::tuple<kube::Store<Views>...> stores;
  return !contains(std::array{watch_into(std::get<kube::Store<Views>>(stores), input)...}, false);
}

// Every kind reads the same objects, and the translators get whatever comes of that.
bool watch_stream(std::string_view input) {
  if (!gets_zone(input))
    return watch_alone<Pod, Service, EndpointSlice, Namespace, RemotePod, NetworkPolicy, EgressIp, Node,
                       ServiceCidr, ClusterNetworkPolicy, EgressFirewall, EgressQos>(input);
  TestZone test(test_config(static_cast<GatewayMode>(input.size() % 3)));
  Zone& zone = test.zone;
  test.sync();
  const Node self = *test.store<Node>().find({.name = "here"});
  const std::array accepted = {watch_into(test.store<Pod>(), input),
                               watch_into(test.store<Service>(), input),
                               watch_into(test.store<EndpointSlice>(), input),
                               watch_into(test.store<Namespace>(), input),
                               watch_into(test.store<RemotePod>(), input),
                               watch_into(test.store<NetworkPolicy>(), input),
                               watch_into(test.store<EgressIp>(), input),
                               watch_into(test.store<ClusterNetworkPolicy>(), input),
                               watch_into(test.store<BaselineAdminNetworkPolicy>(), input),
                               watch_into(test.store<EgressFirewall>(), input),
                               watch_into(test.store<EgressQos>(), input)};
  test.store<Node>().erase(self.key);
  watch_into(test.store<Node>(), input);
  if (test.store<Node>().find(self.key) == nullptr) test.put(self);
  zone.compile();
  const ovsdb::Transaction all = ovsdb::diff(test.northbound, ovsdb::Replica(nb::kSchema),
                                             {.everything = true}, [](const Symbol&) { return true; });
  promise(is_json("[0" + all.operations + "]"), "any object gives a transaction that is JSON");
  return !contains(accepted, false);
}

void check_split(std::string_view message) {
  boost::system::error_code error;
  const json::value tree = json::parse(message, error);
  if (error) return;
  json::object parts;
  ovsdb::split_json(message, [&](std::string_view key, std::string_view value) {
    parts[json::parse(fmt::format("\"{}\"", key), error).as_string()] = json::parse(value, error);
  });
  promise(parts == tree, "split_json() finds what a whole parser does");
}

bool json_rpc(std::string_view input) {
  const auto frame = [&](std::size_t size) {
    std::vector<std::string> messages;
    ovsdb::Framer framer;
    const auto keep = [&](std::string_view message) { messages.emplace_back(message); };
    const bool ok =
        accepts([&] { in_pieces(input, size, [&](std::string_view piece) { framer.feed(piece, keep); }); });
    return std::pair(ok, messages);
  };
  auto [accepted, messages] = frame(input.size());
  promise(std::pair(accepted, messages) == frame(1), "a stream has the same messages however it is cut");

  ovsdb::Replica replica(nb::kSchema);
  ovsdb::Dirty dirty;
  for (const std::string& message : messages) {
    check_split(message);
    accepted &= accepts([&] {
      ovsdb::split_json(message, [&](std::string_view field, std::string_view value) {
        if (field == "result") replica.apply(value, dirty);
      });
    });
  }
  UdpPaths::read(replica);
  host::read_zone_counts(input);
  ovsdb::diff(ovsdb::Desired(), replica, dirty, [](const Symbol&) { return true; });
  return accepted;
}

bool cni_request(std::string_view input) {
  json::object envelope;
  try {
    envelope = parse_object(input);
    const cni::Request request = cni::parse_request(envelope);
    for (const std::string& name :
         {request.container_id, request.network, request.pod_namespace, request.pod_name})
      promise(name.empty() || (!name.contains('/') && !name.contains('"') && name[0] != '.'),
              "a name stays a name");
    promise(cni::veth_name(request.container_id, request.interface).size() <= 15, "a veth's name fits");
    return true;
  } catch (const Error& error) {
    promise(is_json(json::serialize(cni::error_reply(envelope, cni::Code::failed, error.what()))),
            "a refusal is JSON");
    return false;
  }
}

// The first line is the annotation's name after k8s.ovn.org/, and the rest its value.
bool annotation(std::string_view input) {
  const std::size_t end = std::min(input.find('\n'), input.size());
  const std::string name = fmt::format("k8s.ovn.org/{}", input.substr(0, end));
  const std::string_view value = trim(input.substr(end));

  std::string ignored;
  AclLogging::parse(value, ignored);
  parse_quantity(value);

  Node node = test_node("there", 3);
  node.policy_failures = value;
  read_policy_failures(node);
  read_node_annotation(name, value, node);
  Node node_again;
  for (const auto& [key, text] : allocation_annotations(node, node.allocation))
    read_node_annotation(key, text, node_again);
  std::ranges::sort(node.allocation.transit_addresses);
  promise(node_again.allocation == node.allocation, "what is read of a Node can be written again");

  Pod pod = test_pod("pod");
  read_pod_annotation(name, value, pod);
  for (const auto& [network, assigned] : pod.problem.empty() ? pod.annotated : decltype(pod.annotated)()) {
    Pod pod_again;
    const AnnotatedInterface interface{network, "eth0", assigned};
    for (const auto& [key, text] : pod_annotations({.pod_networks = pod.pod_networks}, {&interface, 1}))
      read_pod_annotation(key, text, pod_again);
    promise(pod_again.annotated == pod.annotated, "what is read of a Pod can be written again");
  }

  const bool accepted = node.problem.empty() && pod.problem.empty();
  if (!gets_zone(input)) return accepted;
  Node self = test_node("here", 2);
  read_node_annotation(name, value, self);
  TestZone test(test_config());
  test.put(pod);
  test.sync(self);
  test.put(node);
  test.zone.compile();
  return accepted;
}

// Each of what a Raft member reads from ovsdb-server, from its log and from its peers, and the operator from
// it.
bool raft_member(std::string_view input) {
  namespace member = operators::ovn::member;
  const std::string text(input);
  const bool lists_servers = !member::ClusterStatus::read(input).servers.empty();
  member::offset_in(input);
  promise(!member::is_older(input, input), "no version is older than itself");
  std::istringstream log(text);
  const bool is_log = member::has_record(log);
  for (const bool is_header : {false, true})
    promise(member::with_raised_index(text, is_header, 0).size() <= text.size(),
            "an index grows only when raised");
  const std::string report = member::Report::read(input).str();
  promise(member::Report::read(report).str() == report, "a report that was read can be written again");
  const bool is_reply = accepts([&] {
    member::read_member(0, input, "OVN_Northbound");
    promise(is_made_of(member::read_invitation(input), "-"), "an invitation is safe on a command line");
  });
  return lists_servers || is_log || is_reply;
}

// An Ethernet frame on its way to a pod. It is read twice, as a segment that is sent again would be.
bool dns_frame(std::string_view input) {
  constexpr std::size_t kMtu = 576;
  node::TappedFrame::parse(input);
  node::AnswerReader reader;
  bool has_addresses = false;
  const auto learn = [&](const host::DnsAnswer& answer) {
    for (const std::string& name : answer.names) DomainPattern::matching(name);
    has_addresses |= !answer.addresses.empty();
    return std::int64_t{0};
  };
  for (int count = 0; count < 2; ++count)
    promise(reader.read(input, {}, learn).has_value(), "a stream's first segment is not ahead of it");
  const std::vector<std::string> parts = host::fragments_of(std::string(input), kMtu, 1);
  for (const std::string& part : parts)
    promise(parts.size() == 1 || part.size() <= kMtu + 14, "a fragment fits");
  return has_addresses;
}

// A message from Open vSwitch, as the recording of drops reads it.
bool openflow(std::string_view input) {
  bool is_amended = false;
  host::visit_flow_updates(input, [&](const host::FlowUpdate& flow) {
    const std::string answer = node::amend(flow);
    promise(host::number_at(answer, 2) == answer.size(), "a message has its own length");
    is_amended |= !answer.empty();
  });
  const auto copy = node::DropCopy::parse(input);
  if (copy) node::FloodDetector().count(copy->packet, {});
  return is_amended || copy || node::sum_drop_meters(host::MeterCounts::parse(input));
}

// Open vSwitch's list of connections, or a line of an agent's report.
bool flow_text(std::string_view input) {
  bool has_connections = false;
  host::read_listed_connections(input, [&](const host::TrackedConnection&) { has_connections = true; });
  return has_connections || accepts([&] {
           const auto read = decode_flow(parse_value(input));
           promise(decode_flow(encode_flow(read.first, read.second)) == read,
                   "a flow that was read can be written again");
         });
}

bool manifests(std::string_view input) {
  static const inspect::Document schema = inspect::parse_document(R"({"type": "object", "properties": {
      "podSelector": {"type": "object", "default": {}}, "policyTypes": {"items": {"enum": ["Ingress"]}, "maxItems": 2},
      "ingress": {"type": "array", "items": {"type": "object"}}, "egress": {"type": "array"}}})");
  return accepts([&] {
    preview::Manifests found;
    preview::parse_manifests(std::string(input), "file", found);
    for (preview::Manifest& each : found.objects) {
      preview::conform(each.object["spec"], schema, {}, "spec");
      preview::check_network_policy(inspect::Document(each.object["spec"]));
    }
  });
}

// A pod's annotation, or a NetworkAttachmentDefinition's text.
bool networks(std::string_view input) {
  const bool is_annotation = accepts([&] {
    for (const InterfaceRequest& request : parse_interface_requests(input, "shop"))
      promise(InterfaceRequest::read(request.to_json(), {}) == request,
              "a request can be written and read again");
  });
  std::optional<NetworkConfig> config;
  accepts([&] { config = NetworkConfig::parse(input, {"shop", "a"}); });
  if (!config || config->network.topology == NetworkTopology::neutron) return is_annotation;
  config->network.key = cluster::network_key(config->network, "shop");
  std::optional<InterfaceGrant> grant;
  accepts([&] { grant = cluster::AddressPools().choose(*config, {.node = "here"}, {}).grant; });
  promise(!grant || InterfaceGrant::from(grant->to_json()) == *grant,
          "a grant can be written and read again");
  return true;
}

bool clouds_file(std::string_view input) {
  return accepts([&] { operators::neutron::read_clouds_file(std::string(input), std::string(input), ""); });
}

bool target_kubeconfig(std::string_view input) {
  return accepts([&] {
    const kube::Config config = kube::read_untrusted_config(std::string(input), "edge");
    promise(!config.user.exec && config.user.token_file.empty() && config.user.certificate.path.empty() &&
                config.user.key.path.empty() && config.server.authority.path.empty(),
            "it names no program and no file");
  });
}

}  // namespace

bool try_parser(std::string_view name, std::string_view input) {
  log::set_level(log::Level::error);
  static const std::map<std::string_view, bool (*)(std::string_view)> parsers = {
      {"watch-stream", watch_stream}, {"json-rpc", json_rpc},       {"cni-request", cni_request},
      {"annotation", annotation},     {"raft-member", raft_member}, {"target-kubeconfig", target_kubeconfig},
      {"dns-frame", dns_frame},       {"openflow", openflow},       {"flow-text", flow_text},
      {"manifests", manifests},       {"networks", networks},       {"clouds-file", clouds_file}};
  return parsers.at(name)(input);
}

}  // namespace ovenbird::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::string name = ovenbird::environment("OVENBIRD_FUZZ_PARSER");
  ovenbird::fuzz::inputs_per_zone = 16;
  ovenbird::fuzz::try_parser(name, {data, size});
  return 0;
}
