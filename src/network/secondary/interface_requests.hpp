#pragma once

#include "network/model/feature.hpp"

namespace ovenbird::network {

// Keeps a PodInterface for each network that a local pod asks for. Once the pod has a sandbox, an edit of its
// annotation changes nothing, and the PodInterfaces stay until that sandbox is gone.
class InterfaceRequests {
 public:
  explicit InterfaceRequests(Model& model);

  // False once it is to be deleted.
  bool is_kept(Inputs& in, const PodInterface& interface) const;

 private:
  bool has_sandbox(Inputs& in, const kube::Key& pod, const std::string& uid) const;
  void derive(const kube::Key& key, Inputs& in);
  void write(const kube::Key& key, Inputs& in);
  void report(const kube::Key& key, Inputs& in);

  Model& model_;
  Stored<std::vector<PodInterface>> by_pod_{model_.engine};
  Stored<PodInterface> wanted_{model_.engine};
};

}  // namespace ovenbird::network
