#include "inspect/nearest_rule.hpp"

#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

// Why something does not match. The lighter, the likelier that it was meant to.
struct Misses {
  int weight = 0;
  std::vector<std::string> reasons;

  void add(int more, std::string reason) {
    weight += more;
    reasons.push_back(std::move(reason));
  }
  void add(const Misses& other) {
    weight += other.weight;
    append(reasons, other.reasons);
  }
};

constexpr int kTypo = 1;
constexpr int kOtherValue = 3;
constexpr int kOtherKind = 5;

bool is_typo(std::string_view one, std::string_view other) {
  return edit_distance(lower_case(one), lower_case(other)) <=
         std::min<std::size_t>(2, std::min(one.size(), other.size()) / 2);
}

// `wants` is such as "it allows pods", and `whose` such as "the pod web".
Misses label_misses(const Document& selector, const Document& object, std::string_view wants,
                    const std::string& whose) {
  const std::map<std::string, std::string> own = object["metadata"]["labels"].text_map();
  const kube::Labels labels(own.begin(), own.end());
  Misses misses;
  for (const auto& requirement : read_selector(selector).requirements) {
    const kube::Selector alone{{requirement}};
    if (alone.matches(labels)) continue;
    const std::string key = requirement.key.str();
    const auto like = std::ranges::find_if(own, [&](const auto& each) {
      return own.contains(key) ? each.first == key : is_typo(each.first, key);
    });
    const bool is_near = like != own.end() && requirement.test == kube::Selector::Requirement::Operator::in &&
                         std::ranges::any_of(requirement.values,
                                             [&](auto& each) { return is_typo(each.str(), like->second); });
    misses.add(is_near ? kTypo : kOtherValue,
               fmt::format("{} with {}, and {} has {}", wants, alone.str(), whose,
                           like != own.end() ? like->first + "=" + like->second : "no label " + key));
  }
  return misses;
}

Misses peer_misses(const Document& peer, const Refusal& refusal) {
  const IpAddress& address =
      (refusal.is_ingress ? refusal.packet.source : refusal.packet.destination).address;
  const auto has_address = [&](const std::string& text) {
    const auto range = Subnet::parse(text);
    return range && range->contains(address);
  };
  Misses misses;
  if (const Document block = peer["ipBlock"]) {
    if (!has_address(block["cidr"].text()))
      misses.add(refusal.peer ? kOtherKind : kOtherValue,
                 fmt::format("it allows {}, and {} is not in that", block["cidr"].text(), address));
    for (const std::string& hole : filtered(block["except"].texts(), has_address))
      misses.add(kTypo, fmt::format("it excepts {}, which has {}", hole, address));
    return misses;
  }
  if (!refusal.peer) return {kOtherKind, {fmt::format("it allows only pods, and {} is none", address)}};
  const std::string name_space = refusal.peer.name_space();
  if (!peer["namespaceSelector"] && name_space != refusal.pod.name_space()) {
    misses.add(kOtherValue - 1,
               fmt::format("without a namespaceSelector it allows only pods of {}, and {} is in {}",
                           refusal.pod.name_space(), refusal.peer.name(), name_space));
  }
  misses.add(label_misses(peer["namespaceSelector"], refusal.peer_namespace, "it allows namespaces",
                          "the namespace " + name_space));
  misses.add(
      label_misses(peer["podSelector"], refusal.peer, "it allows pods", "the pod " + refusal.peer.name()));
  return misses;
}

Misses port_misses(const std::vector<Document>& ports, const Refusal& refusal) {
  const Packet& packet = refusal.packet;
  const Document& server = refusal.is_ingress ? refusal.pod : refusal.peer;
  const auto has_number = [&](const Document& port) {
    const Document first = port["port"];
    if (!first.value().is_string())
      return !first || (first.number() <= packet.destination.port &&
                        packet.destination.port <= port["endPort"].otherwise(first).number());
    return std::ranges::any_of(ports_of_pod(server), [&](const Document& own) {
      return own["name"].text() == first.text() && own["containerPort"].number() == packet.destination.port &&
             own["protocol"].text() == port["protocol"].text();
    });
  };
  std::vector<std::string> texts;
  bool is_near = false;
  for (const Document& port : ports) {
    const std::string protocol = lower_case(port["protocol"].text("TCP"));
    if (protocol == packet.protocol && has_number(port)) return {};
    if (packet.has_ports() && port["port"] && has_number(port)) {
      return {kTypo,
              {fmt::format("it allows port {} for {} only{}, and this is {}", packet.destination.port,
                           upper_case(protocol),
                           protocol == "tcp" ? ", which is what a port without a protocol means" : "",
                           upper_case(packet.protocol))}};
    }
    is_near |= protocol == packet.protocol;
    texts.push_back(protocol +
                    (port["port"] ? "/" + port["port"].text(std::to_string(port["port"].number())) : "") +
                    (port["endPort"] ? fmt::format("-{}", port["endPort"].number()) : ""));
  }
  if (texts.empty()) return {};
  const std::string own =
      packet.has_ports() ? fmt::format("{}/{}", packet.protocol, packet.destination.port) : packet.protocol;
  return {is_near ? kOtherValue - 1 : kOtherValue,
          {fmt::format("it allows {}, and this is {}", some_of(texts, 5), own)}};
}

}  // namespace

std::string nearest_rule(const std::vector<Document>& policies, const Refusal& refusal) {
  const char* direction = refusal.is_ingress ? "ingress" : "egress";
  const char* type = refusal.is_ingress ? "Ingress" : "Egress";
  std::optional<Misses> nearest;
  std::string place;
  for (const Document& policy : policies) {
    const Document spec = policy["spec"];
    Misses of_policy = label_misses(spec["podSelector"], refusal.pod, "its policy is for pods",
                                    "the pod " + refusal.pod.name());
    // A policy for quite other pods was not meant for this one.
    if (of_policy.weight > kTypo) continue;
    if (!contains(spec["policyTypes"].texts(), type))
      of_policy.add(kTypo, fmt::format("its policy's policyTypes lack {}", type));
    for (int index = 0; const Document& rule : spec[direction].items()) {
      Misses misses = of_policy;
      const auto peers = transformed(rule[refusal.is_ingress ? "from" : "to"].items(),
                                     [&](const Document& peer) { return peer_misses(peer, refusal); });
      if (!peers.empty()) misses.add(std::ranges::min(peers, {}, &Misses::weight));
      misses.add(port_misses(rule["ports"].items(), refusal));
      if (!nearest || misses.weight < nearest->weight) {
        nearest = misses;
        place = fmt::format("{}[{}] of {}/{}", direction, index, policy.name_space(), policy.name());
      }
      ++index;
    }
  }
  if (!nearest) return {};
  if (nearest->reasons.empty())
    return fmt::format("The rule {} matches, but the node does not enforce it yet, or it is past a limit.",
                       place);
  return fmt::format("The nearest rule is {}: {}.", place, join(nearest->reasons, "; and "));
}

std::string nearest_rule(Session& session, const Packet& packet, const std::string& direction) {
  Refusal refusal{direction == "ingress", packet, pod_with(session, packet.source.address),
                  pod_with(session, packet.destination.address)};
  if (refusal.is_ingress) std::swap(refusal.pod, refusal.peer);
  if (direction.empty() || !refusal.pod) return {};
  if (refusal.peer) refusal.peer_namespace = session.find(kube::kNamespaces, {}, refusal.peer.name_space());
  const std::string sentence =
      nearest_rule(session.list(kube::kNetworkPolicies, refusal.pod.name_space()), refusal);
  return sentence.empty() ? "" : " " + sentence;
}

}  // namespace ovenbird::inspect
