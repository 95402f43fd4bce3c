#include "cluster/networks/definitions.hpp"

#include "base/text.hpp"
#include "cluster/networks/address_pools.hpp"
#include "cluster/networks/owner_config.hpp"
#include "cluster/networks/protection.hpp"
#include "network/api/view_reading.hpp"

namespace ovenbird::cluster {
namespace {

using network::ApiObject;
using network::Inputs;
using network::kAttachmentDefinitions;
using network::kClusterUserNetworks;
using network::kNeutronNetworks;
using network::kUserNetworks;

constexpr std::array kOwnerKinds = {&kUserNetworks, &kClusterUserNetworks, &kNeutronNetworks};

json::object generated_definition(const kube::Resource& kind, const ApiObject& owner, const kube::Key& key) {
  json::object labels = owner.part({"metadata", "labels"});
  if (&kind != &kNeutronNetworks) labels["k8s.ovn.org/user-defined-network"] = "";
  json::object annotations;
  for (const auto& [name, value] : owner.part({"metadata", "annotations"})) {
    if (!name.starts_with("k8s.ovn.org/") && !name.starts_with("kubectl.kubernetes.io/"))
      annotations[name] = value;
  }
  const json::object reference{{"apiVersion", kind.api_version},
                               {"kind", kind.kind},
                               {"name", owner.key.name},
                               {"uid", owner.uid()},
                               {"controller", true}};
  return {{"metadata",
           {{"labels", std::move(labels)},
            {"annotations", std::move(annotations)},
            {"ownerReferences", json::array(1, reference)},
            {"finalizers", json::array(1, json::string(finalizer_for(&kind)))}}},
          {"spec", json::object{{"config", config_for(kind, owner, key)}}}};
}

// Its text, labels and annotations.
std::optional<kube::Write> repair(const ApiObject& present, const json::object& wanted) {
  json::object changes{{"metadata", json::object()}};
  for (const char* part : {"labels", "annotations"}) {
    const json::object has = present.part({"metadata", part});
    json::object entries = as_object(*find_value(wanted, {"metadata", part}));
    if (has == entries) continue;
    for (const auto& [name, value] : has) entries.emplace(name, nullptr);
    changes["metadata"].as_object()[part] = std::move(entries);
  }
  if (present.part({"spec"}) == wanted.at("spec") && changes["metadata"].as_object().empty())
    return std::nullopt;
  changes["spec"] = wanted.at("spec");
  return present.patch(kAttachmentDefinitions, std::move(changes));
}

std::string listing(const std::vector<std::string>& items, std::string_view separator) {
  constexpr std::size_t kMostListed = 20;
  const std::string first = join(items | std::views::take(kMostListed), separator);
  return items.size() > kMostListed ? fmt::format("{} and {} more", first, items.size() - kMostListed)
                                    : first;
}

network::Grouped<bool>::Group flag_if(bool condition, const DefinitionUse& use) {
  return condition ? network::Grouped<bool>::Group({use.definition, true}) : std::nullopt;
}

}  // namespace

Definitions::SelectableNamespace Definitions::SelectableNamespace::read(JsonValue object, kube::Head& head) {
  SelectableNamespace view;
  network::read_sections(object, head,
                         [&](std::string_view section, std::string_view field, JsonValue value) {
                           if (section == "metadata" && field == "labels")
                             view.labels = kube::read_labels(value);
                           if (section == "metadata" && field == "deletionTimestamp") view.is_ending = true;
                         });
  return view;
}

Definitions::Definitions(NetworkModel& model)
    : model_(model),
      user_networks_(model.engine, NetworkModel::optional(kUserNetworks)),
      cluster_networks_(model.engine, NetworkModel::optional(kClusterUserNetworks)),
      neutron_networks_(model.engine, NetworkModel::optional(kNeutronNetworks)),
      namespaces_(model.engine, {"namespaces", &kube::kNamespaces}),
      selected_(model.engine),
      selected_by_name_(model.engine, selected_,
                        [](const kube::Key& key) { return std::vector<kube::Key>{{.name = key.name}}; }),
      by_controller_(model.engine, model.attachment_definitions,
                     [](const ApiObject& each) {
                       return std::vector<kube::Key>{{.name = find_text(each.controller(), {"uid"})}};
                     }),
      written_(model.engine),
      written_by_name_(model.engine, written_,
                       [](const auto& each) { return std::vector<kube::Key>{{.name = each.first.str()}}; }),
      requested_(model.engine, model.uses, [](const DefinitionUse& use) { return flag_if(true, use); }),
      joined_(model.engine, model.uses,
              [](const DefinitionUse& use) { return flag_if(use.has_joined, use); }),
      exhausted_(model.engine, model.uses,
                 [](const DefinitionUse& use) { return flag_if(use.lacks_address, use); }) {
  cluster_networks_.observe([this](const kube::Key& key, const ApiObject*, const ApiObject* after) {
    selectors_.erase(key);
    if (after != nullptr && find_value(after->whole, {"spec", "namespaceSelector"}) != nullptr) {
      JsonParser().parse(json::serialize(after->part({"spec", "namespaceSelector"})),
                         [&](JsonValue value) { selectors_[key] = kube::Selector::read(value); });
    }
    for (const auto& [name, name_space] : namespaces_.peek())
      select(key, lookup(selectors_, key), name_space);
  });
  namespaces_.observe([this](const kube::Key& key, auto, const SelectableNamespace* after) {
    for (const auto& [name, selector] : selectors_)
      select(name, &selector, after != nullptr ? *after : SelectableNamespace{key, {}, true});
  });

  const auto for_each_definition = [this](network::Stage& stage) {
    stage.for_each(model_.attachment_definitions)
        .for_each(user_networks_)
        .for_each(neutron_networks_)
        .for_each(selected_);
  };
  for_each_definition(model.engine.add(network::Phase::setup, std::bind_front(&Definitions::derive, this)));
  for_each_definition(model.engine.add(network::Phase::translate, [this](const kube::Key& key, Inputs& in) {
    model_.write(kAttachmentDefinitions, key, next_write(in, key));
    const ApiObject* object = model_.attachment_definitions.find(in, key);
    if (object != nullptr && owner_of(in, key).kind == nullptr)
      report_written(in, *object, *model_.definitions.find(in, key));
  }));
  const auto write_owners = [this](const kube::Resource& kind, const network::Table<ApiObject>& table) {
    const auto write = [this, &kind, &table](const kube::Key& key, Inputs& in) {
      const ApiObject* object = table.find(in, key);
      model_.write(kind, key, object != nullptr ? next_owner_write(in, {&kind, object}) : std::nullopt);
    };
    model_.engine.add(network::Phase::translate, write).for_each(table);
  };
  write_owners(kUserNetworks, user_networks_);
  write_owners(kClusterUserNetworks, cluster_networks_);
  write_owners(kNeutronNetworks, neutron_networks_);
}

void Definitions::select(const kube::Key& network, const kube::Selector* selector,
                         const SelectableNamespace& name_space) {
  const kube::Key key{name_space.key.name, network.name};
  const bool is_selected =
      selector != nullptr && !name_space.is_ending && selector->matches(name_space.labels);
  selected_.set(key, is_selected ? std::optional(key) : std::nullopt);
}

Definitions::Owner Definitions::owner_of(Inputs& in, const kube::Key& key) const {
  std::array<Owner, 3> candidates = {{{&kUserNetworks, user_networks_.find(in, key), true},
                                      {&kClusterUserNetworks, cluster_networks_.find(in, {.name = key.name}),
                                       selected_.find(in, key) != nullptr},
                                      {&kNeutronNetworks, neutron_networks_.find(in, key), true}}};
  const ApiObject* present = model_.attachment_definitions.find(in, key);
  const json::object controller = present != nullptr ? present->controller() : json::object();
  for (Owner& each : candidates) {
    if (each.object == nullptr) continue;
    each.wants_it &= !each.object->is_ending();
    if (present != nullptr ? each.object->uid() == find_text(controller, {"uid"}) : each.wants_it)
      return each;
  }
  for (const kube::Resource* kind : kOwnerKinds) {
    if (find_text(controller, {"kind"}) == kind->kind) return {kind};
  }
  return {};
}

network::NetworkConfig Definitions::config_of(const Owner& owner, const kube::Key& key) const {
  network::NetworkConfig config =
      network::NetworkConfig::parse(config_for(*owner.kind, *owner.object, key), key).value();
  for (const network::ClusterSubnet& subnet : config.network.subnets)
    model_.plan.check_secondary(subnet.range);
  return config;
}

void Definitions::derive(const kube::Key& key, Inputs& in) {
  const ApiObject* object = model_.attachment_definitions.find(in, key);
  const Owner owner = owner_of(in, key);
  std::optional<Definition> definition;
  if (object != nullptr || owner.object != nullptr) {
    definition = {.is_withdrawn = owner.kind != nullptr ? !owner.wants_it : object->is_ending(),
                  .is_protected = object != nullptr && is_protected(*object)};
    try {
      if (owner.object != nullptr) {
        definition->config = config_of(owner, key);
      } else if (owner.kind != nullptr) {
        fail("its {} is gone", owner.kind->kind);
      } else if (auto config = network::NetworkConfig::parse(object->text({"spec", "config"}), key)) {
        if (config->network.topology == network::NetworkTopology::neutron)
          fail("only a NeutronNetwork has that topology");
        for (const network::ClusterSubnet& subnet : config->network.subnets)
          model_.plan.check_secondary(subnet.range);
        definition->config = std::move(config);
      }
    } catch (const Error& error) {
      definition->problem = error.what();
    }
  }
  std::optional<std::pair<Symbol, Symbol>> written;
  if (definition && definition->config) {
    network::SecondaryNetwork& shape = definition->config->network;
    const bool spans =
        owner.kind == &kClusterUserNetworks || shape.topology == network::NetworkTopology::localnet;
    shape.key = network_key(shape, spans ? Symbol() : key.name_space);
    if (!spans && owner.kind == nullptr) written = {shape.name, key.name_space};
  }
  written_.set(key, std::move(written));
  model_.definitions.set(key, std::move(definition));
}

void Definitions::report_written(Inputs& in, const ApiObject& object, const Definition& definition) const {
  const kube::Reference reference{&kAttachmentDefinitions, object.key, object.uid()};
  if (!definition.problem.empty()) model_.sinks.warn(reference, "InvalidNetwork", definition.problem);
  const auto* own = written_.find(in, object.key);
  if (own == nullptr) return;
  const auto namesakes = written_by_name_.find(in, {.name = own->first.str()});
  if (namesakes.front()->second != namesakes.back()->second) {
    model_.sinks.warn(
        reference, "NetworkNotShared",
        fmt::format("the network {} is apart from those of that name in other namespaces; to span "
                    "namespaces, use a ClusterUserDefinedNetwork",
                    own->first.view()));
  }
}

std::optional<kube::Write> Definitions::next_write(Inputs& in, const kube::Key& key) const {
  const Definition* definition = model_.definitions.find(in, key);
  if (definition == nullptr) return std::nullopt;
  const ApiObject* present = model_.attachment_definitions.find(in, key);
  const Owner owner = owner_of(in, key);
  const bool is_wanted = definition->config && !definition->is_withdrawn;
  if (present == nullptr) {
    if (!is_wanted) return std::nullopt;
    return kube::Write::create(kAttachmentDefinitions, key,
                               generated_definition(*owner.kind, *owner.object, key));
  }
  const bool has_pods = joined_.find(in, key) != nullptr;
  const bool is_generated = owner.kind != nullptr;
  if (is_generated && !is_wanted && !has_pods && !present->is_ending())
    return kube::Write::remove({&kAttachmentDefinitions, key, present->uid()});
  // A written one has it only while it is in use, so that little depends on this program running.
  const bool needs_finalizer = has_pods || (is_wanted && !present->is_ending() &&
                                            (is_generated || requested_.find(in, key) != nullptr));
  if (auto change =
          set_protection(kAttachmentDefinitions, *present, finalizer_for(owner.kind), needs_finalizer))
    return change;
  if (!is_generated || !definition->config) return std::nullopt;
  return repair(*present, generated_definition(*owner.kind, *owner.object, key));
}

std::optional<kube::Write> Definitions::next_owner_write(Inputs& in, const Owner& owner) const {
  const ApiObject& object = *owner.object;
  std::vector<kube::Key> keys = transformed(by_controller_.find(in, {.name = object.uid()}), &ApiObject::key);
  // Anyone may name it as a definition's owner, or keep that with a finalizer of their own.
  std::erase_if(keys, [&](const kube::Key& key) {
    const ApiObject& present = *model_.attachment_definitions.find(in, key);
    return owner_of(in, key).object != &object || (present.is_ending() && !is_protected(present));
  });
  if (auto change = set_protection(*owner.kind, object, finalizer_for(owner.kind),
                                   !object.is_ending() || !keys.empty()))
    return change;
  if (object.is_ending() && keys.empty()) return std::nullopt;
  if (owner.kind != &kClusterUserNetworks) keys.push_back(object.key);
  if (owner.kind == &kClusterUserNetworks && !object.is_ending()) {
    for (const kube::Key* key : selected_by_name_.find(in, object.key)) keys.push_back(*key);
  }
  sort_unique(keys);
  return object.with_status(*owner.kind, conditions_of(in, owner, keys));
}

// None while a definition is about to be made or deleted.
std::vector<network::Condition> Definitions::conditions_of(Inputs& in, const Owner& owner,
                                                           const std::vector<kube::Key>& keys) const {
  const auto failed = [&](std::string message) -> std::vector<network::Condition> {
    const char* reason =
        owner.kind == &kClusterUserNetworks ? "NetworkAttachmentDefinitionSyncError" : "SyncError";
    return {{"NetworkCreated", false, reason, std::move(message)}};
  };
  try {
    config_of(owner, {keys.empty() ? Symbol("default") : keys.front().name_space, owner.object->key.name});
  } catch (const Error& error) {
    return failed(error.what());
  }

  std::vector<std::string> made;
  std::vector<std::string> problems;
  bool is_exhausted = false;
  for (const kube::Key& key : keys) {
    const ApiObject* present = model_.attachment_definitions.find(in, key);
    const Owner actual = owner_of(in, key);
    const std::string name_space = key.name_space.str();
    if (actual.object != owner.object) {
      problems.push_back(fmt::format("the namespace {} has another network named {}", name_space, key.name));
    } else if (const std::string* error = model_.write_error(in, kAttachmentDefinitions, key)) {
      problems.push_back(fmt::format("in the namespace {}, {}", name_space, *error));
    } else if (present != nullptr && actual.wants_it && !present->is_ending()) {
      made.push_back(name_space);
    } else if (joined_.find(in, key) != nullptr) {
      problems.push_back(fmt::format("it cannot leave the namespace {} while pods there use it", name_space));
    } else if (present != nullptr && present->is_ending() && !is_protected(*present)) {
      problems.push_back(
          fmt::format("in the namespace {}, a finalizer keeps its deleted definition", name_space));
    } else {
      return {};
    }
    is_exhausted |= exhausted_.find(in, key) != nullptr;
  }
  if (!problems.empty()) return failed(listing(problems, "; "));
  std::vector<network::Condition> conditions = {
      {"NetworkCreated", true, "NetworkAttachmentDefinitionCreated",
       made.empty() ? "It selects no namespace" : "Pods may join it in " + listing(made, ", ")}};
  if (owner.kind != &kNeutronNetworks) {
    conditions.push_back({"NetworkAllocationSucceeded", !is_exhausted,
                          is_exhausted ? "InternalError" : "NetworkAllocationSucceeded",
                          is_exhausted ? "A pod is waiting for a free address" : "No pod lacks an address"});
  }
  return conditions;
}

}  // namespace ovenbird::cluster
