#pragma once

#include "cluster/networks/network_model.hpp"

namespace ovenbird::cluster {

// Makes the NetworkAttachmentDefinitions that other kinds stand for, fills NetworkModel::definitions, and
// keeps a network from being deleted while it has pods.
//
// A generated definition's own text is never trusted, since a tenant may be able to edit it. A written one's
// network belongs to its namespace, unless it is on a physical network.
class Definitions {
 public:
  explicit Definitions(NetworkModel& model);

 private:
  struct SelectableNamespace {
    kube::Key key;
    kube::Labels labels;
    bool is_ending = false;

    static SelectableNamespace read(JsonValue object, kube::Head& head);
    bool operator==(const SelectableNamespace&) const = default;
  };

  struct Owner {
    const kube::Resource* kind = nullptr;
    const network::ApiObject* object = nullptr;
    // It is not being deleted, and is for that namespace.
    bool wants_it = false;
  };

  using Flags = network::Grouped<bool>;

  void select(const kube::Key& network, const kube::Selector* selector,
              const SelectableNamespace& name_space);
  // The one that the definition has, or else the one that is to get it. No kind for a written definition.
  Owner owner_of(network::Inputs& in, const kube::Key& key) const;
  network::NetworkConfig config_of(const Owner& owner, const kube::Key& key) const;
  void derive(const kube::Key& key, network::Inputs& in);
  void report_written(network::Inputs& in, const network::ApiObject& object,
                      const Definition& definition) const;
  std::optional<kube::Write> next_write(network::Inputs& in, const kube::Key& key) const;
  std::optional<kube::Write> next_owner_write(network::Inputs& in, const Owner& owner) const;
  std::vector<network::Condition> conditions_of(network::Inputs& in, const Owner& owner,
                                                const std::vector<kube::Key>& keys) const;

  NetworkModel& model_;
  network::Watched<network::ApiObject> user_networks_, cluster_networks_, neutron_networks_;
  network::Watched<SelectableNamespace> namespaces_;
  std::map<kube::Key, kube::Selector> selectors_;
  // The definitions that ClusterUserDefinedNetworks ask for, each with its own key.
  network::Stored<kube::Key> selected_;
  network::Index<kube::Key> selected_by_name_;
  network::Index<network::ApiObject> by_controller_;
  // Those written in different namespaces, by their network's name.
  network::Stored<std::pair<Symbol, Symbol>> written_;
  network::Index<std::pair<Symbol, Symbol>> written_by_name_;
  // By definition.
  Flags requested_, joined_, exhausted_;
};

}  // namespace ovenbird::cluster
