#include "cluster/networks/grants.hpp"

#include "base/text.hpp"

namespace ovenbird::cluster {
namespace {

using network::InterfaceRefusal;
using network::PodInterface;

bool is_answered(const PodInterface& interface) {
  return interface.grant || interface.is_foreign || interface.is_on_neutron() || interface.is_ending;
}

json::object labelled(std::string_view network, json::object status) {
  json::object patch{{"status", std::move(status)}};
  patch["metadata"] = json::object{{"labels", json::object{{network::kNetworkLabel, network}}}};
  return patch;
}

// KubeVirt gives the network's name.
bool is_for(const network::ApiObject& claim, const kube::Key& definition,
            const network::NetworkConfig& config) {
  const std::string name = claim.text({"spec", "network"});
  return name == config.network.name.view() || name == definition.name || name == definition.str();
}

}  // namespace

Grants::PodPresence Grants::PodPresence::read(JsonValue object, kube::Head& head) {
  const network::Pod pod = network::Pod::read(object, head);
  return {.runtime_uid = pod.runtime_uid, .node = pod.node};
}

Grants::Grants(NetworkModel& model, Symbol leader)
    : model_(model),
      leader_(std::move(leader)),
      claims_(model.engine, NetworkModel::optional(network::kIpamClaims)),
      pods_(model.engine, {"pods", &kube::kPods}),
      holdings_(model.engine),
      claim_holdings_(model.engine),
      by_claim_(model.engine, holdings_,
                [](const Holding& each) {
                  return each.claim.empty() ? std::vector<kube::Key>()
                                            : std::vector<kube::Key>{{.name = each.claim.str()}};
                }),
      users_of_claim_(model.engine, model.interfaces,
                      [](const PodInterface& each) {
                        const bool uses_one = each.grant && !each.request.claim.empty();
                        return uses_one ? std::vector<kube::Key>{{each.pod.name_space, each.request.claim}}
                                        : std::vector<kube::Key>();
                      }),
      claim_problems_(model.engine),
      released_(model.engine),
      is_fenced_(model.engine) {
  for (network::Stored<Holding>* table : {&holdings_, &claim_holdings_}) {
    table->observe([this](const kube::Key&, const Holding* before, const Holding* after) {
      if (after != nullptr) pools_.count(*after, +1);
      if (before == nullptr) return;
      pools_.count(*before, -1);
      released_.changed({.name = segment_of(before->grant.network).str()});
      released_.changed({.name = before->grant.network.name.str()});
    });
  }
  using network::Phase;
  // It reads nothing, so it runs once.
  model.engine.add(Phase::setup, [this](const kube::Key&, network::Inputs&) {
    for (const auto& [name, each] : model_.interfaces.peek()) unfenced_.insert(name);
  });
  model.engine.add(Phase::derive, std::bind_front(&Grants::hold, this)).for_each(model.interfaces);
  model.engine.add(Phase::derive, std::bind_front(&Grants::hold_claim, this)).for_each(claims_);
  model.engine.add(Phase::derive, std::bind_front(&Grants::answer, this)).for_each(model.interfaces);
  model.engine.add(Phase::translate, std::bind_front(&Grants::report_claim, this)).for_each(claims_);
}

void Grants::hold(const kube::Key& key, network::Inputs& in) {
  const PodInterface* interface = model_.interfaces.find(in, key);
  if (interface == nullptr || is_answered(*interface) || interface->leader == leader_) unfenced_.erase(key);
  is_fenced_.set(unfenced_.empty());

  if (interface != nullptr && interface->is_in_zone()) {
    const std::string& claim = interface->request.claim;
    holdings_.set(key, Holding{*interface->grant, interface->node,
                               claim.empty() ? "" : kube::Key{interface->pod.name_space, claim}.str()});
    holder_uids_.erase(key);
  } else if (const std::string* uid = lookup(holder_uids_, key);
             interface == nullptr || uid == nullptr || *uid != interface->uid || is_answered(*interface)) {
    holdings_.set(key, std::nullopt);
    holder_uids_.erase(key);
  }
}

const network::NetworkConfig* Grants::network_of_claim(network::Inputs& in,
                                                       const network::ApiObject& claim) const {
  for (const auto& [key, definition] : model_.definitions.in_namespace(in, claim.key.name_space)) {
    if (definition.config && definition.config->allows_claims && is_for(claim, key, *definition.config))
      return &*definition.config;
  }
  return nullptr;
}

// A tenant may be able to write a claim's status, so its addresses count only as far as they could be given.
void Grants::hold_claim(const kube::Key& key, network::Inputs& in) {
  const network::ApiObject* claim = claims_.find(in, key);
  const network::NetworkConfig* config = claim != nullptr ? network_of_claim(in, *claim) : nullptr;
  std::optional<Holding> holding;
  std::optional<std::string> problem;
  try {
    for (const json::value& text :
         config != nullptr ? find_array(claim->whole, {"status", "ips"}) : json::array()) {
      if (!holding) holding = {.grant = {config->network}, .claim = key.str()};
      std::vector<Subnet>& addresses = holding->grant.assigned.addresses;
      const Subnet address = Subnet::from(as_text(text));
      if (first_of(addresses, address.family()) != nullptr)
        fail("it has two {} addresses", family_name(address.family()));
      addresses.push_back(pools_.check_fixed(*config, address, holding->claim));
    }
  } catch (const Error& error) {
    in.read(released_, {.name = segment_of(config->network).str()});
    holding.reset();
    problem = error.what();
  }
  claim_holdings_.set(key, std::move(holding));
  claim_problems_.set(key, std::move(problem));
}

void Grants::answer(const kube::Key& key, network::Inputs& in) {
  const PodInterface* interface = model_.interfaces.find(in, key);
  if (interface == nullptr || interface->is_foreign || interface->is_ending) {
    model_.uses.set(key, std::nullopt);
    const bool has_lost_agent = interface != nullptr && !interface->is_ending &&
                                model_.nodes.find(in, {.name = interface->node.str()}) == nullptr;
    return model_.write(
        network::kPodInterfaces, key,
        has_lost_agent ? std::optional(kube::Write::remove(interface->reference())) : std::nullopt);
  }
  const bool is_known = pods_.need(in, {interface->pod.name_space});
  const PodPresence* pod = pods_.find(in, interface->pod);
  const bool exists =
      pod != nullptr && pod->runtime_uid == interface->pod_uid && pod->node == interface->node;

  json::object patch;
  if (unfenced_.contains(key)) {
    patch["metadata"] =
        json::object{{"annotations", json::object{{network::kLeaderAnnotation, leader_.view()}}}};
  } else if (!is_answered(*interface) && exists && is_fenced_.get(in)) {
    try {
      patch = decide(in, *interface);
    } catch (const InterfaceRefusal& refusal) {
      if (interface->message.view() != refusal.what()) patch["status"] = refusal.to_json();
    }
  }
  std::optional<kube::Write> change;
  if (is_known && !exists && is_abandoned(in, *interface)) {
    change = kube::Write::remove(interface->reference());
  } else if (!patch.empty()) {
    patch.emplace("metadata", json::object()).first->value().as_object()["resourceVersion"] =
        interface->resource_version;
    change = kube::Write::patch(network::kPodInterfaces, key, std::move(patch));
  }
  model_.write(network::kPodInterfaces, key, std::move(change));

  const DefinitionUse use{interface->request.definition,
                          is_answered(*interface) || holdings_.peek(key) != nullptr,
                          interface->reason.view() == "NoAddressLeft"};
  const bool counts = (exists || !is_known) && use.definition.name_space == interface->pod.name_space;
  model_.uses.set(key, counts ? std::optional(use) : std::nullopt);
}

// For one whose pod is gone. Its sandbox may still run, and only its agent can tell. So while its Node
// exists, its addresses stay taken. Neutron cuts a port off by itself.
bool Grants::is_abandoned(network::Inputs& in, const PodInterface& interface) const {
  const bool* is_ready = model_.nodes.find(in, {.name = interface.node.str()});
  return is_ready == nullptr || interface.is_on_neutron() || (!*is_ready && !interface.grant);
}

json::object Grants::decide(network::Inputs& in, const PodInterface& interface) {
  const auto granting = [](const Holding& holding) {
    return labelled(holding.grant.network.key.view(), holding.grant.to_json());
  };
  if (const Holding* decided = holdings_.peek(interface.key)) return granting(*decided);

  const kube::Key& key = interface.request.definition;
  const json::object no_problem{{"reason", nullptr}, {"message", nullptr}};
  const Definition* definition = model_.definitions.find(in, key);
  if (definition != nullptr && definition->is_foreign()) {
    json::object status = no_problem;
    status["otherPlugin"] = true;
    return {{"status", std::move(status)}};
  }
  if (key.name_space != interface.pod.name_space) {
    throw InterfaceRefusal("NetworkNotAllowed",
                           "{} is in another namespace; to share a network, use a ClusterUserDefinedNetwork",
                           key.str());
  }
  if (definition == nullptr)
    throw InterfaceRefusal("NetworkNotFound", "the namespace {} has no network {}", key.name_space.view(),
                           key.name);
  if (!definition->config)
    throw InterfaceRefusal("InvalidNetwork", "the network {}: {}", key.name, definition->problem);
  if (definition->is_withdrawn)
    throw InterfaceRefusal("NetworkNotAllowed", "the network {} is being taken away from the namespace",
                           key.name);
  if (!definition->is_protected) {
    if (const std::string* error = model_.write_error(in, network::kAttachmentDefinitions, key))
      throw InterfaceRefusal("InvalidNetwork", "the network {}: {}", key.name, *error);
    return {};
  }

  const network::NetworkConfig& config = *definition->config;
  const std::vector<Subnet> fixed =
      interface.request.claim.empty() ? interface.request.ips : claimed_addresses(in, interface, config);
  if (config.network.topology == network::NetworkTopology::neutron)
    return labelled(network::kNeutronLabelValue, no_problem);
  for (const Symbol& pool : {segment_of(config.network), config.network.name})
    in.read(released_, {.name = pool.str()});
  const Holding holding = pools_.choose(config, interface, fixed);
  holder_uids_[interface.key] = interface.uid;
  holdings_.set(interface.key, holding);
  return granting(holding);
}

std::vector<Subnet> Grants::claimed_addresses(network::Inputs& in, const PodInterface& interface,
                                              const network::NetworkConfig& config) const {
  const kube::Key key{interface.pod.name_space, interface.request.claim};
  const auto refusal = [&](std::string_view cause) {
    return InterfaceRefusal("ClaimUnusable", "the IPAMClaim {}: {}", key.name, cause);
  };
  if (!config.allows_claims) throw refusal("the network does not allow persistent addresses");
  const network::ApiObject* claim = claims_.find(in, key);
  if (claim == nullptr) throw refusal("it does not exist");
  if (!is_for(*claim, interface.request.definition, config))
    throw refusal(fmt::format("its spec.network is not {}", config.network.name.view()));
  if (const std::string* problem = claim_problems_.find(in, key)) throw refusal(*problem);
  if (!by_claim_.find(in, {.name = key.str()}).empty()) throw refusal("another pod is using it");
  const Holding* held = claim_holdings_.find(in, key);
  if (held == nullptr) return interface.request.ips;
  const std::vector<Subnet>& addresses = held->grant.assigned.addresses;
  for (const Subnet& asked : interface.request.ips) {
    if (!contains(addresses, asked.address, &Subnet::address))
      throw refusal(
          fmt::format("it has {}, and the pod asks for {}", join(addresses, " and "), asked.address));
  }
  return addresses;
}

void Grants::report_claim(const kube::Key& key, network::Inputs& in) {
  const network::ApiObject* claim = claims_.find(in, key);
  std::optional<kube::Write> change;
  if (const std::string* problem = claim_problems_.find(in, key)) {
    change =
        claim->with_status(network::kIpamClaims, {{"IPsAllocated", false, "IPAddressConflict", *problem}});
  } else if (claim != nullptr) {
    const std::vector<const PodInterface*> users = users_of_claim_.find(in, key);
    const network::Condition allocated{"IPsAllocated", true, "SuccessfulAllocation",
                                       "It keeps its addresses"};
    if (!users.empty()) {
      change = claim->with_status(network::kIpamClaims, {allocated},
                                  {{"ips", text_array(users.front()->grant->assigned.addresses)},
                                   {"ownerPod", json::object{{"name", users.front()->pod.name}}}});
    } else if (claim_holdings_.find(in, key) != nullptr) {
      change = claim->with_status(network::kIpamClaims, {allocated});
    }
  }
  model_.write(network::kIpamClaims, key, std::move(change));
}

}  // namespace ovenbird::cluster
