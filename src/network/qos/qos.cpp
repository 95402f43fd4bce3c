#include "network/qos/qos.hpp"

#include "network/api/egress_firewall.hpp"
#include "network/model/ovn_tables.hpp"
#include "network/policy/acl_rows.hpp"
#include "network/topology/zone_rows.hpp"

namespace ovenbird::network {
namespace {

constexpr OwnerKind kBandwidthOwner{"Bandwidth/"};
constexpr OwnerKind kEgressQosOwner{"EgressQoS/", Scope::name_space};

// Each of EgressQoS's rules takes two priorities, from kFirstDscpPriority down.
constexpr std::int64_t kBandwidthPriority = 5000;
constexpr std::int64_t kFirstDscpPriority = 4000;

ovsdb::Row& add_qos(const Network& network, ovsdb::Rows& rows, const char* direction, std::int64_t priority,
                    const std::string& match) {
  return rows.add(network.node_switch, "qos_rules", nb::kQos, fmt::format("{} {}", priority, match))
      .set("direction", direction)
      .set("priority", priority)
      .set("match", match);
}

// In kbit. A meter drops and does not queue, so it has to let TCP make up for a retransmission timeout. The
// kernel's datapath meters up to 64 KiB as one packet.
std::int64_t burst_for(std::int64_t rate, Datapath datapath) {
  return std::max<std::int64_t>(rate / 4, datapath == Datapath::kernel ? 600 : 128);
}

// An egress limit takes the place of the row with which EgressIP marks replies, so they are marked on their
// way out of the switch.
std::string and_is_reply(const Network& network, Family family) {
  return fmt::format(" && {}.dst == ${} && ct.trk && ct.rpl", ovn_ip(family),
                     network.outside_set_name(family));
}

}  // namespace

Qos::Qos(Model& model, ClusterPods& pods)
    : model_(model),
      pods_(pods),
      objects_(
          model.engine,
          {.name = "egressqoses", .resource = &kEgressQoses, .absence_interval = kPolicyAbsenceInterval}) {
  const auto find_limit = [this](const kube::Key& key, Inputs& in) {
    const Pod* pod = model_.pods.find(in, key);
    const bool has_one = pod != nullptr && pod->needs_port && pod->bandwidth != Bandwidth();
    limits_.set(key, has_one ? std::optional(pod->bandwidth) : std::nullopt);
    if (has_one && !pod->bandwidth.problem.empty())
      model_.sinks.warn(pod->reference(), "MalformedAnnotation", pod->bandwidth.problem);
  };
  model.engine.add(Phase::derive, find_limit).for_each(model.pods);
  model.northbound(kBandwidthOwner).for_each(limits_).translate(std::bind_front(&Qos::translate_pod, this));
  model.northbound(kEgressQosOwner)
      .for_each(objects_)
      .translate(std::bind_front(&Qos::translate_marks, this));
}

void Qos::translate_pod(const kube::Key& key, Inputs& in, Outputs& out) const {
  const Bandwidth* limit = limits_.find(in, key);
  if (limit == nullptr) return;
  const Network& network = model_.config.plan.pod_network;
  const std::string port = Attachment::primary(key).port_name();
  const auto add_meter = [&](const char* direction, const char* field, std::int64_t rate) {
    if (rate == 0) return;
    add_qos(network, out.rows, direction, kBandwidthPriority, fmt::format(R"({} == "{}" && ip)", field, port))
        .set_entry("bandwidth", "rate", rate)
        .set_entry("bandwidth", "burst", burst_for(rate, model_.config.datapath));
  };
  add_meter("to-lport", "outport", limit->ingress);
  add_meter("from-lport", "inport", limit->egress);
  if (limit->egress == 0) return;
  for (const Family family : model_.config.plan.families()) {
    add_qos(network, out.rows, "to-lport", kEgressPriority,
            fmt::format(R"(inport == "{}"{})", port, and_is_reply(network, family)))
        .set_entry("action", "mark", kReplyMark);
  }
}

// After load balancing, so that a Service's packets go by their backend.
void Qos::translate_marks(const kube::Key& key, Inputs& in, Outputs& out) const {
  const EgressQos* qos = objects_.find(in, {key.name_space, kOnlyName});
  if (qos == nullptr) return;
  const AddressPlan& plan = model_.config.plan;
  const std::vector<SelectedPod> local = pods_.local_in(in, key.name_space);
  const auto has_egress_limit = [&](const SelectedPod* pod) {
    const Bandwidth* limit = limits_.find(in, *pod->key);
    return limit != nullptr && limit->egress != 0;
  };
  std::size_t flows = 0;
  for (const EgressQos::Rule& rule : qos->rules) {
    std::vector<const SelectedPod*> pods;
    for (const SelectedPod& pod : local) {
      if (pod.is_in({.name_space = key.name_space, .pods = rule.pods})) pods.push_back(&pod);
    }
    if (pods.empty()) continue;
    const std::vector<const SelectedPod*> limited = filtered(pods, has_egress_limit);
    constexpr std::size_t kFlowsForReplies = 300;
    flows +=
        plan.families().size() * (pods.size() + (limited.empty() ? 0 : limited.size() + kFlowsForReplies));
    if (flows > model_.config.limits.object) {
      return model_.report_failure(
          in, qos->reference(), "LimitExceeded",
          fmt::format(
              "it is past what a node carries, so its rules from egress[{}] on mark nothing; see docs/reference/limits.md",
              rule.index));
    }
    for (const Family family : plan.families()) {
      if (rule.destination && rule.destination->family() != family) continue;
      const std::string to =
          rule.destination ? fmt::format("{}.dst == {}", ovn_ip(family), *rule.destination) : ovn_ip(family);
      const auto add = [&](const char* kind, const auto& from, std::int64_t rank,
                           const std::string& more) -> ovsdb::Row& {
        const std::string group = add_port_group(plan.pod_network, {kind, rule.pods.str()}, from, out.rows);
        return add_qos(plan.pod_network, out.rows, "to-lport",
                       kFirstDscpPriority - 2 * static_cast<std::int64_t>(rule.index) + rank,
                       fmt::format("inport == @{} && {}{}", group, to, more))
            .set_map("external_ids", {{"ovenbird-owner", out.rows.owner},
                                      {"ovenbird-qos", qos->reference().str()},
                                      {"ovenbird-rule", fmt::format("egress[{}]", rule.index)}})
            .set_entry("action", "dscp", rule.dscp);
      };
      add("marked", pods, 0, "");
      if (!limited.empty())
        add("metered", limited, 1, and_is_reply(plan.pod_network, family))
            .set_entry("action", "mark", kReplyMark);
    }
  }
}

void Qos::find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const {
  if (limits_.find(in, *pod.key) != nullptr) found.push_back({.owner = kBandwidthOwner.name(*pod.key)});
  if (objects_.find(in, {pod.key->name_space, kOnlyName}) != nullptr)
    found.push_back({.owner = kEgressQosOwner.name(*pod.key)});
}

}  // namespace ovenbird::network
