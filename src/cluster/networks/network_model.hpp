#pragma once

#include "network/api/api_object.hpp"
#include "network/api/network_config.hpp"
#include "network/engine/on_demand.hpp"

namespace ovenbird::cluster {

// What a pod gets by naming a NetworkAttachmentDefinition.
struct Definition {
  // With the network's key. Nothing if it is another plugin's, or has a problem.
  std::optional<network::NetworkConfig> config;
  std::string problem;
  // Its network is being deleted, or is no longer for its namespace.
  bool is_withdrawn = false;
  // It has its finalizer, so it will outlast a pod that joins now.
  bool is_protected = false;

  bool is_foreign() const { return !config && problem.empty(); }
  bool operator==(const Definition&) const = default;
};

// How a PodInterface whose pod exists bears on its definition.
struct DefinitionUse {
  kube::Key definition;
  bool has_joined = false;
  bool lacks_address = false;

  bool operator==(const DefinitionUse&) const = default;
};

// The inputs that the cluster manager's stages for secondary networks share, and where their outputs go.
class NetworkModel {
 public:
  struct Sinks {
    std::function<void()> on_dirty;
    kube::WriteSink write;
    std::function<void(const kube::Reference&, std::string_view reason, std::string_view message)> warn;
  };

  NetworkModel(network::AddressPlan its_plan, Sinks its_sinks)
      : plan(std::move(its_plan)), sinks(std::move(its_sinks)) {}

  static network::WatchSpec optional(const kube::Resource& kind) {
    return {.name = kind.plural, .resource = &kind, .absence_interval = network::kNetworkAbsenceInterval};
  }
  void write(const kube::Resource& kind, const kube::Key& key, std::optional<kube::Write> change) const {
    sinks.write(kube::Reference{&kind, key}.str(), std::move(change));
  }
  // Why the pending write to that object fails, or null.
  const std::string* write_error(network::Inputs& in, const kube::Resource& kind,
                                 const kube::Key& key) const {
    return write_errors.find(in, {.name = kube::Reference{&kind, key}.str()});
  }

  const network::AddressPlan plan;
  const Sinks sinks;
  network::Engine engine{sinks.on_dirty};

  network::Watched<network::ApiObject> attachment_definitions{engine,
                                                              optional(network::kAttachmentDefinitions)};
  network::Watched<network::PodInterface> interfaces{engine, optional(network::kPodInterfaces)};
  // From the controller: whether each Node is ready, and the errors by the write's name.
  network::Stored<bool> nodes{engine};
  network::Stored<std::string> write_errors{engine};

  // Derived.
  network::Stored<Definition> definitions{engine};
  // By PodInterface. One whose pod is not known yet counts too.
  network::Stored<DefinitionUse> uses{engine};
};

}  // namespace ovenbird::cluster
