#include "inspect/check/fixtures.hpp"

#include <csignal>
#include <random>
#include <thread>

#include "base/containers.hpp"
#include "network/api/annotations.hpp"
#include "network/api/egress_firewall.hpp"
#include "network/api/egress_ip.hpp"

namespace ovenbird::inspect {
namespace {

using operators::array_at;
using operators::object_at;

constexpr const char* kRunLabel = "ovenbird.io/check";
constexpr const char* kPartLabel = "ovenbird.io/check-part";
// The lifetime in seconds of a pod that a killed command leaves behind.
constexpr int kLongestLife = 900;

volatile std::sig_atomic_t interruptions = 0;

json::object probe_container(const Document& agent_pod, json::array arguments) {
  json::object container{{"name", "probe"},
                         {"command", json::array{"ovenbird", "probe"}},
                         {"args", std::move(arguments)},
                         {"imagePullPolicy", "IfNotPresent"},
                         {"terminationMessagePolicy", "FallbackToLogsOnError"}};
  for (const Document& each : agent_pod["spec"]["containers"].items()) {
    if (each["name"].text() == "agent") container["image"] = each["image"].text();
  }
  container["env"] =
      parse_value(R"([{"name": "ADDRESSES", "valueFrom": {"fieldRef": {"fieldPath": "status.podIPs"}}},
      {"name": "RES_OPTIONS", "value": "timeout:1 attempts:1"}])");
  container["securityContext"] =
      parse_object(R"({"runAsNonRoot": true, "runAsUser": 65534, "allowPrivilegeEscalation": false,
      "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}})");
  return container;
}

}  // namespace

Fixtures::Fixtures(Session& session, const std::string& name_space, const Document& agent_pod,
                   std::uint16_t port, bool has_multicast)
    : session_(session),
      run_(fmt::format("check-{:05x}", std::random_device()() & 0xfffff)),
      port_(port != 0 ? port
                      : static_cast<std::uint16_t>(20000 +
                                                   std::random_device()() % 10000)),  // Below the node ports.
      name_space_(name_space.empty() ? "ovenbird-" + run_ : name_space),
      agent_pod_(agent_pod) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    std::signal(signal, [](int) { interruptions = interruptions + 1; });
  if (!name_space.empty() && session.find(kube::kNamespaces, {}, name_space)) return;
  json::object metadata{{"name", name_space_}};
  // For the pods on the hosts' network.
  metadata["labels"] = {{kRunLabel, run_}, {"pod-security.kubernetes.io/enforce", "privileged"}};
  if (has_multicast) object_at(metadata, "annotations")[network::kMulticastEnabled] = "true";
  own_namespace_ = session.create(kube::kNamespaces, {}, {{"metadata", std::move(metadata)}});
}

Document Fixtures::add(const kube::Resource& kind, const std::string& name, json::object object,
                       bool is_namespaced) {
  json::object& metadata = object_at(object, "metadata");
  metadata["name"] = name;
  object_at(metadata, "labels")[kRunLabel] = run_;
  if (!is_namespaced && own_namespace_ && name != network::kOnlyName) {
    array_at(metadata, "ownerReferences")
        .push_back({{"apiVersion", "v1"},
                    {"kind", "Namespace"},
                    {"name", name_space_},
                    {"uid", own_namespace_.uid()}});
  }
  Document made;
  // A new namespace gets its service account a moment later.
  const auto create = [&] {
    try {
      made = session_.create(kind, is_namespaced ? name_space_ : "", object);
    } catch (const kube::ApiError& error) {
      if (!std::string_view(error.what()).contains("error looking up service account")) throw;
    }
    return static_cast<bool>(made);
  };
  if (!await(create, 30s)) fail("the namespace {} has no service account", name_space_);
  made_.emplace_back(&kind, made);
  return made;
}

std::vector<Document> Fixtures::list(const kube::Resource& kind) {
  return session_.list(kind, name_space_, fmt::format("{}={}", kRunLabel, run_));
}

json::object Fixtures::selector(std::string_view part) const {
  json::object made;
  made["matchLabels"] = {{kRunLabel, run_}, {kPartLabel, part}};
  return made;
}

json::object Fixtures::namespace_selector() const {
  json::object made;
  object_at(made, "matchLabels")["kubernetes.io/metadata.name"] = name_space_;
  return made;
}

Document Fixtures::add_pod(const Probe& probe) {
  // The host's server has the port there.
  const bool only_asks = probe.is_on_host && !probe.attempts.empty();
  json::array arguments{json::string("--name=" + name(probe.suffix)),
                        only_asks                 ? "--addresses="
                        : probe.is_on_any_address ? "--addresses=0.0.0.0"
                                                  : "--addresses=$(ADDRESSES)",
                        json::string(fmt::format("--port={}", port_))};
  if (!probe.groups.empty()) arguments.emplace_back("--groups=" + join(probe.groups, ","));
  json::array list;
  for (const Attempt& attempt : probe.attempts) list.push_back(to_json(attempt));
  if (!list.empty()) arguments.emplace_back("--attempts=" + json::serialize(list));
  json::object spec{{"nodeName", probe.node},
                    {"hostNetwork", probe.is_on_host},
                    {"restartPolicy", "Never"},
                    {"activeDeadlineSeconds", kLongestLife},
                    {"terminationGracePeriodSeconds", 1},
                    {"automountServiceAccountToken", false},
                    {"enableServiceLinks", false}};
  array_at(spec, "tolerations").push_back(json::object{{"operator", "Exists"}});
  array_at(spec, "containers").push_back(probe_container(agent_pod_, std::move(arguments)));
  json::object pod{{"spec", std::move(spec)}};
  object_at(object_at(pod, "metadata"), "labels")[kPartLabel] =
      probe.part.empty() ? probe.suffix : probe.part;
  object_at(pod, "metadata")["annotations"] = probe.annotations;
  return add(kube::kPods, name(probe.suffix), std::move(pod));
}

Document Fixtures::add_service(const std::string& suffix, const Document& pod, json::object spec,
                               int offset) {
  spec["selector"] = {{kRunLabel, run_}, {kPartLabel, pod.label(kPartLabel)}};
  spec["ipFamilyPolicy"] = "PreferDualStack";
  for (const auto& [name, protocol] : {std::pair("tcp", "TCP"), std::pair("udp", "UDP")})
    array_at(spec, "ports")
        .push_back({{"name", name}, {"protocol", protocol}, {"port", port_ + offset}, {"targetPort", port_}});
  return add(kube::kServices, name(suffix), {{"spec", std::move(spec)}});
}

Document Fixtures::add_egress_ip(const IpAddress& address) {
  json::object spec;
  array_at(spec, "egressIPs").emplace_back(address.str());
  spec["namespaceSelector"] = namespace_selector();
  spec["podSelector"] = selector("egress");
  return add(network::kEgressIps, "ovenbird-" + run_, {{"spec", std::move(spec)}}, false);
}

void Fixtures::heed_interruption() {
  if (interruptions > 0) throw Interrupted();
}

bool Fixtures::await(const std::function<bool()>& done, Duration timeout) {
  const Deadline deadline = after(timeout);
  for (;; std::this_thread::sleep_for(200ms)) {
    heed_interruption();
    if (done()) return true;
    if (Clock::now() >= deadline) return false;
  }
}

void Fixtures::await_endpoints() {
  std::size_t wanted = 0;
  for (const auto& [kind, object] : made_) wanted += object["spec"]["ipFamilies"].items().size();
  const auto is_ready = [](const Document& slice) {
    return std::ranges::any_of(slice["endpoints"].items(),
                               [](const Document& each) { return each["conditions"]["ready"].flag(); });
  };
  const auto are_ready = [&] { return filtered(list(kube::kEndpointSlices), is_ready).size() >= wanted; };
  await(are_ready, 30s);
}

std::vector<Document> Fixtures::await_pods(const std::vector<Document>& pods) {
  std::vector<Document> now = pods;
  const auto have_started = [&] {
    for (const Document& pod : list(kube::kPods))
      std::ranges::replace_if(now, [&](const Document& each) { return each.uid() == pod.uid(); }, pod);
    return std::ranges::none_of(
        now, [](const Document& pod) { return pod["status"]["phase"].text() == "Pending"; });
  };
  await(have_started, 60s);
  return now;
}

std::vector<std::string> Fixtures::clear() {
  interruptions = 0;
  if (own_namespace_) made_.emplace_back(&kube::kNamespaces, own_namespace_);
  std::vector<std::string> left;
  for (const auto& [kind, object] : made_) {
    try {
      // An administrator may have applied the real one of that name over it.
      if (object.name() == network::kOnlyName &&
          session_.find(*kind, object.name_space(), object.name()).generation() > object.generation())
        continue;
      session_.remove(*kind, object);
    } catch (const Error& error) {
      left.push_back(fmt::format("{} {}: {}", kind->kind, object.name(), error.what()));
    }
  }
  if (!left.empty()) return left;
  const auto is_gone = [&] {
    return own_namespace_ ? !session_.find(kube::kNamespaces, {}, name_space_) : list(kube::kPods).empty();
  };
  try {
    if (await(is_gone, 60s)) return {};
  } catch (const Interrupted&) {
    return {};
  } catch (const Error& error) {
    return {error.what()};
  }
  return {fmt::format("the pods in {} are deleted, but have not ended yet", name_space_)};
}

Document unless_refused(std::string& why, std::string_view what, const std::function<Document()>& make) {
  try {
    return why.empty() ? make() : Document();
  } catch (const kube::ApiError& error) {
    why = fmt::format("{} refused: {}", what, error.what());
    return {};
  }
}

std::string pod_problem(Session& session, const Document& pod) {
  const Document status = pod["status"];
  if (status["phase"].text() == "Running" && status["podIPs"]) return {};
  std::string cause = status["message"].text("it is still " + status["phase"].text());
  const std::string node = pod["spec"]["nodeName"].text();
  if (const Document scheduled = pod.condition("PodScheduled"); scheduled["status"].text() == "False") {
    cause += ": " + scheduled["message"].text(scheduled["reason"].text());
  } else if (!status["startTime"] && !status["message"]) {
    cause += node.empty() ? ": no scheduler has placed it"
                          : fmt::format(": the kubelet on {} has not taken it up", node);
  }
  for (const Document& container : status["containerStatuses"].items()) {
    const Document state = container["state"]["terminated"].otherwise(container["state"]["waiting"]);
    if (state["reason"]) cause += ": " + state["reason"].text();
    if (state["message"]) cause += ": " + state["message"].text();
  }
  std::string warning;
  for (const Document& event :
       session.list(kube::kEvents, pod.name_space(), {}, "type=Warning,involvedObject.uid=" + pod.uid()))
    warning = event["message"].text(warning);
  return std::string(trim(warning.empty() || cause.contains(warning) ? cause : cause + "; " + warning));
}

}  // namespace ovenbird::inspect
