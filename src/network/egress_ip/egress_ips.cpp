#include "network/egress_ip/egress_ips.hpp"

#include <ranges>

namespace ovenbird::network {
namespace {

// The conntrack zone of the gateway router's SNAT.
constexpr int kSnatZone = 0;

}  // namespace

EgressIps::EgressIps(Model& model, ClusterPods& pods)
    : fenced(model.engine),
      model_(model),
      pods_(pods),
      objects_(model.engine, {.name = "egressips",
                              .resource = &kEgressIps,
                              .absence_interval = kEgressIpAbsenceInterval,
                              .restricts_pods = true}),
      local_pods_by_object_(model.engine, memberships_, [](const Memberships& memberships) {
        std::vector<kube::Key> objects;
        for (const auto& [object, family, is_local] : memberships) {
          if (is_local) objects.push_back({.name = object.str()});
        }
        return objects;
      }) {
  model.report_ignored(objects_, kEgressIps);
  model.engine.add(Phase::derive, std::bind_front(&EgressIps::derive, this)).for_each(objects_);
  selectors_.observe([this](const kube::Key&, const Selector* before, const Selector* after) {
    if (after != nullptr && after->claim) model_.remote_pods.need(after->pods, +1);
    if (before != nullptr && before->claim) model_.remote_pods.need(before->pods, -1);
  });
  claims_.observe([this](const kube::Key&, const IpAddress* before, auto) {
    if (before != nullptr) model_.sinks.flush_conntrack({{.seen_from = *before}, kSnatZone, std::nullopt});
  });

  model.northbound(kSelectedOwner)
      .for_each(pods.local_keys())
      .for_each(model.remote_pods)
      .translate(std::bind_front(&EgressIps::translate_pod, this));
  model.northbound(kEgressIpOwner)
      .for_each(objects_)
      .translate([this](const kube::Key& key, Inputs& in, Outputs& out) {
        const EgressIp* egress = objects_.find(in, key);
        const host::EgressAddress* held = held_.find(in, key);
        if (egress != nullptr &&
            (claims_.find(in, key) != nullptr || !local_pods_by_object_.find(in, key).empty()))
          add_egress_ip(model_, *egress, held, in, out.rows);
        if (held != nullptr) out.host.egress.held.insert(*held);
      });
}

std::set<IpAddress> EgressIps::claims() const {
  const auto addresses = claims_.peek() | std::views::values;
  return {addresses.begin(), addresses.end()};
}

std::set<host::EgressAddress> EgressIps::held() const {
  const auto addresses = held_.peek() | std::views::values;
  return {addresses.begin(), addresses.end()};
}

std::string EgressIps::object_of(const kube::Key& pod, Family family) const {
  if (const Memberships* memberships = memberships_.peek(pod)) {
    for (const auto& [object, its_family, is_local] : *memberships) {
      if (its_family == family) return object.str();
    }
  }
  return {};
}

void EgressIps::derive(const kube::Key& key, Inputs& in) {
  const EgressIp* egress = objects_.find(in, key);
  const auto claim = egress != nullptr ? egress_claim(model_.node(in), *egress) : std::nullopt;
  selectors_.set(key, egress != nullptr
                          ? std::optional(Selector{key, egress->selection, egress->families, claim})
                          : std::nullopt);
  claims_.set(key, claim ? std::optional(claim->address) : std::nullopt);
  held_.set(key, claim && !fenced.get(in).contains(claim->address) ? claim : std::nullopt);
}

// The first by name wins, so that the order of their creation does not matter. An orphan stays in every set
// that it may have been in, or its traffic would leave without an egress IP until it is quarantined.
std::vector<const EgressIps::Selector*> EgressIps::objects_of(Inputs& in, const SelectedPod& pod,
                                                              Family family) const {
  auto found =
      filtered(selectors_by_pod_.selecting(in, pod), [&](auto* each) { return each->families[family]; });
  if (!pod.is_orphan() && !found.empty()) found.resize(1);
  return found;
}

void EgressIps::translate_pod(const kube::Key& key, Inputs& in, Outputs& out) {
  const std::vector<SelectedPod> pods = pods_.named(in, key);
  Memberships now;
  for (const SelectedPod& pod : pods) {
    for (const Family family : model_.config.plan.families()) {
      for (const Selector* object : objects_of(in, pod, family)) {
        // Another node's pod matters here only if this node has an address for it.
        if (!pod.is_local && !object->claim) continue;
        add_egress_pod(model_.config.gateway_mode, object->key, object->claim ? &*object->claim : nullptr,
                       pod, family, out);
        now.emplace(object->key.name, family, pod.is_local);
      }
    }
  }
  const Memberships* before = memberships_.peek(key);
  for (const SelectedPod& pod : pods) flush_rerouted(pod, before != nullptr ? *before : Memberships(), now);
  memberships_.set(key, unless_empty(std::move(now)));
}

// A running pod's UDP flows keep their old source address until they are flushed.
void EgressIps::flush_rerouted(const SelectedPod& pod, const Memberships& before,
                               const Memberships& after) const {
  if (before == after) return;
  Inputs untracked;
  for (const IpAddress& address : pod.addresses) {
    const auto in_family =
        std::views::filter([&](const auto& each) { return std::get<Family>(each) == address.family(); });
    auto from = before | in_family;
    auto to = after | in_family;
    const bool has_flows = pod.is_local ? model_.sandboxes.peek(Attachment::primary(*pod.key)) != nullptr
                                        : !from.empty() && !to.empty();
    if (!has_flows || std::ranges::equal(from, to)) continue;
    // Most pods had their egress IP before this process started, so only flows with the node's address go.
    const IpAddress seen_from =
        model_.is_first_translation() ? model_.node(untracked).node_address(address.family()) : IpAddress();
    model_.sinks.flush_conntrack({{.from = address, .seen_from = seen_from}, kSnatZone});
  }
}

void EgressIps::find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const {
  for (const Family family : model_.config.plan.families()) {
    for (const Selector* object : objects_of(in, pod, family)) {
      found.push_back({.owner = kEgressIpOwner.name(object->key),
                       .closures = {{Direction::egress, family}},
                       .needs_labels = true});
    }
  }
}

}  // namespace ovenbird::network
