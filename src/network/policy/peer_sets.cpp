#include "network/policy/peer_sets.hpp"

#include "base/text.hpp"
#include "network/model/matches.hpp"
#include "network/model/ovn_tables.hpp"

namespace ovenbird::network {
namespace {

constexpr std::size_t kLongestQueryText = 512;

constexpr OwnerKind kPeersOwner{"Peers/"};

}  // namespace

std::string PeerQuery::str() const {
  std::string text = fmt::format(
      "pods [{}] in {}", selection.pods.str(),
      selection.name_space.empty() ? "[" + selection.namespaces.str() + "]" : selection.name_space.str());
  if (selection.only_pods && selection.pods.requirements.empty()) text = "only " + text;
  if (port) text += fmt::format(" with the {} port {}", protocol_name(port->protocol), port->name.str());
  if (within) text += " within " + join(*within, ",");
  if (!network.empty()) text += " on " + network.str();
  return text.size() <= kLongestQueryText ? text : set_name(text.substr(0, kLongestQueryText) + "...", text);
}

std::string PeerQuery::set_stem() const { return set_name("peers", str()); }

std::string address_set(const std::string& stem, Family family, std::uint16_t number) {
  return fmt::format("{}_{}{}", stem, ovn_ip(family), number != 0 ? fmt::format("_{}", number) : "");
}

ovsdb::RowId PeerSets::Set::row(Family family, std::uint16_t number) const {
  return ovsdb::RowId::of(kPeersOwner.name({.name = text.str()}), nb::kAddressSet,
                          address_set(stem, family, number));
}

PeerSets::PeerSets(Model& model, const ClusterPods& pods, const NodePeers& nodes)
    : interfaces_(model.interfaces),
      sets_(model.engine),
      sets_by_pod_(model.engine, sets_, pods),
      named_ports_(model.engine),
      numbers_source_(model.engine) {
  users_.on_erase = [this](const kube::Key& key) { sets_.set(key, std::nullopt); };

  sets_.observe([&model](const kube::Key&, const Set* before, const Set* after) {
    if (after != nullptr) model.remote_pods.need(after->selection(), +1);
    if (before != nullptr) model.remote_pods.need(before->selection(), -1);
  });

  named_ports_.observe([this](const kube::Key& pod, const NamedPorts* before, const NamedPorts* after) {
    for (const auto& [ports, change] : {std::pair(after, +1), std::pair(before, -1)}) {
      if (ports == nullptr) continue;
      for (const auto& [text, number] : *ports) {
        if (numbers_[text].add(pod.name_space, number, change)) numbers_source_.changed({.name = text.str()});
        if (numbers_[text].empty()) numbers_.erase(text);
      }
    }
  });

  Owners& selected = model.northbound(kSelectedOwner).for_each(pods.local_keys()).for_each(model.remote_pods);
  selected.translate([&](const kube::Key& key, Inputs& in, Outputs& out) {
    NamedPorts ports;
    for (const SelectedPod& pod : pods.named(in, key)) add_pod(pod, in, out.rows, ports);
    named_ports_.set(key, unless_empty(std::move(ports)));
  });

  model.northbound(kPeersOwner)
      .for_each(sets_)
      .translate([&](const kube::Key& key, Inputs& in, Outputs& out) {
        const Set* set = sets_.find(in, key);
        if (set == nullptr) return;
        for (const std::uint16_t number :
             set->query.port ? numbers(in, *set) : std::vector<std::uint16_t>{0}) {
          for (const Family family : families_on(model.config.plan, set->query.network))
            out.rows.add(nb::kAddressSet, address_set(set->stem, family, number));
        }
        if (set->query.port || !set->query.network.empty()) return;
        for (const IpAddress& address : nodes.host_network(in, set->selection()))
          out.rows.attach(set->rows[address.family()], "addresses", address.str());
      });
}

std::vector<std::uint16_t> PeerSets::use(Inputs& in, const PeerQuery& query) {
  const kube::Key key{.name = query.str()};
  if (users_.read(in, key).second) {
    Set set{query, key.name, query.set_stem()};
    for (const Family family : kFamilies) set.rows[family] = set.row(family);
    sets_.set(key, std::move(set));
  }
  return query.port ? numbers(in, *sets_.peek(key)) : std::vector<std::uint16_t>();
}

void PeerSets::add_pod(const SelectedPod& pod, Inputs& in, ovsdb::Rows& rows, NamedPorts& ports) const {
  if (pod.is_orphan()) return;
  for (const Set* set : sets_by_pod_.selecting(in, pod)) {
    const PeerQuery& query = set->query;
    const std::vector<IpAddress> secondary = addresses_on(in, pod, query.network);
    for (const IpAddress& address : query.network.empty() ? pod.addresses : secondary) {
      if (query.within && !covers(*query.within, address)) continue;
      if (!query.port) {
        rows.attach(set->rows[address.family()], "addresses", address.str());
        continue;
      }
      for (const std::uint16_t number : pod.traits->ports_named(query.port->name, query.port->protocol)) {
        rows.attach(set->row(address.family(), number), "addresses", address.str());
        ports.emplace(set->text, number);
      }
    }
  }
}

std::vector<IpAddress> PeerSets::addresses_on(Inputs& in, const SelectedPod& pod,
                                              const Symbol& network) const {
  if (network.empty()) return {};
  std::vector<IpAddress> found;
  for (const PodInterface* each : interfaces_.on_networks_by_pod.find(in, *pod.key)) {
    // An earlier pod of that name may have left one behind on a node that is down.
    if (each->grant && each->grant->network.key == network && each->node == pod.node)
      append(found, transformed(each->grant->assigned.addresses, &Subnet::address));
  }
  return found;
}

std::vector<std::uint16_t> PeerSets::numbers(Inputs& in, const Set& set) const {
  in.read(numbers_source_, {.name = set.text.str()});
  const PortNumbers* found = lookup(numbers_, set.text);
  return found != nullptr ? found->numbers(set.selection()) : std::vector<std::uint16_t>();
}

}  // namespace ovenbird::network
