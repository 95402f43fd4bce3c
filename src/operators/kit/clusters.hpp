#pragma once

#include <set>

#include "operators/kit/cache.hpp"

// The clusters that an operator works on: its own, which is home, and the registered targets.
namespace ovenbird::operators {

// A target that is not registered, or does not answer. A resource waits for it.
struct TargetUnavailable : Error {
  using Error::Error;
};

// What the Secret of a target cluster says.
struct Registration {
  std::string kubeconfig;
  std::vector<std::string> namespaces;  // All, when there are none.

  // A Secret that registers nothing is an Error.
  static Registration read(const Document& secret);
  bool operator==(const Registration&) const = default;
};

class Cluster {
 public:
  Cluster(kube::Client& home, const std::vector<std::string>& managers);
  // A kubeconfig that cannot be used is an Error.
  Cluster(Loop& loop, const std::string& name, Registration registration,
          const std::vector<std::string>& managers);

  bool is_home() const { return !own_client_; }
  const Registration& registration() const { return registration_; }
  // Why a target does not answer, or the empty string. Nothing before it was first asked.
  const std::optional<std::string>& problem() const { return problem_; }

  // Fails the requests in progress, and all later ones.
  void close();
  bool has_closed() const { return !is_probing_ && cache.has_stopped(); }

 private:
  Task<> probe();

  Registration registration_;
  std::unique_ptr<kube::Client> own_client_;
  std::optional<std::string> problem_;
  bool is_closing_ = false;
  bool is_probing_ = false;

 public:
  kube::Client& client;
  Cache cache;
  // Each is called when problem() changes.
  std::set<const std::function<void()>*> observers;
};

class Clusters {
 public:
  // An empty `registry`, which is the namespace of the targets' Secrets, turns targets off.
  Clusters(kube::Client& home, std::vector<std::string> managers, std::string registry);

  const std::shared_ptr<Cluster>& home() const { return home_; }
  const std::string& registry() const { return registry_; }

  // Passes share a connection, which lasts until its registration changes or nobody holds it.
  std::shared_ptr<Cluster> connect(const std::string& name, const Registration& registration);
  void disconnect(const std::string& name);

 private:
  Task<> collect();

  std::vector<std::string> managers_;
  std::string registry_;
  std::shared_ptr<Cluster> home_;
  std::map<std::string, std::shared_ptr<Cluster>> targets_;
  std::vector<std::shared_ptr<Cluster>> closing_;
  bool is_collecting_ = false;
};

}  // namespace ovenbird::operators
