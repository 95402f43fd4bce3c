#pragma once

#include "operators/kit/clusters.hpp"
#include "operators/kit/poll.hpp"

// The clusters as one resource's passes see them. Whatever a pass reads, it is run again when that changes.
namespace ovenbird::operators {

// An HTTP server among a resource's children. On a target, it is reached through the API server.
struct Endpoint {
  const Resource* kind;  // Of Services or of pods.
  kube::Key key;
  int port;
  std::string url;  // Inside its cluster.

  auto operator<=>(const Endpoint&) const = default;
};

class ClusterReader {
 public:
  ClusterReader(std::shared_ptr<Cluster> cluster, const std::function<void()>& wake);
  ClusterReader(const ClusterReader&) = delete;
  ~ClusterReader();

  const std::shared_ptr<Cluster>& cluster() const { return cluster_; }
  Cache::Reader* operator->() { return &objects_; }

  // Whether a CRD is installed.
  bool serves(const Resource& custom_kind);
  // The latest answer to a GET of the server's root.
  Answer ask(const Endpoint& endpoint, Duration period);

  void drop_unread();

 private:
  std::shared_ptr<Cluster> cluster_;
  std::function<void()> wake_;
  Cache::Reader objects_;
  std::map<Endpoint, Poll> polls_;
  std::set<Endpoint> asked_;
};

class ClusterReaders {
 public:
  ClusterReaders(Clusters& clusters, std::function<void()> wake);

  ClusterReader& home() { return home_; }
  // The cluster of that name, or home for none, to read that namespace in. Throws TargetUnavailable.
  ClusterReader& named(const std::string& name, const std::string& name_space);

  // Forgets what was not read since the last call.
  void drop_unread();

 private:
  std::shared_ptr<Cluster> connect(const std::string& name);

  Clusters& clusters_;
  std::function<void()> wake_;
  ClusterReader home_;
  std::map<const Cluster*, ClusterReader> targets_;
  std::set<const Cluster*> read_;
};

}  // namespace ovenbird::operators
