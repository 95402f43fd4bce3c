#include "operators/kit/cluster_reader.hpp"

#include "base/containers.hpp"

namespace ovenbird::operators {

ClusterReader::ClusterReader(std::shared_ptr<Cluster> cluster, const std::function<void()>& wake)
    : cluster_(std::move(cluster)), wake_(wake), objects_(cluster_->cache, wake) {
  cluster_->observers.insert(&wake_);
}

ClusterReader::~ClusterReader() { cluster_->observers.erase(&wake_); }

bool ClusterReader::serves(const Resource& custom_kind) {
  const std::string_view group = custom_kind.api_version.substr(0, custom_kind.api_version.find('/'));
  const Document definition =
      objects_.find(kDefinitions, Scope::named, {{}, fmt::format("{}.{}", custom_kind.plural, group)});
  return definition.is("Established") && !definition.is_ending();
}

Answer ClusterReader::ask(const Endpoint& endpoint, Duration period) {
  const bool is_near = cluster_->is_home();
  const std::string proxy =
      fmt::format("{}/http:{}:{}/proxy/", endpoint.kind->path(endpoint.key.name_space.str()),
                  endpoint.key.name, endpoint.port);
  const kube::Config server =
      is_near ? kube::Config{.server = {.url = endpoint.url}} : cluster_->client.config();
  Poll& poll = polls_.try_emplace(endpoint, cluster_->client.loop(), server, is_near ? "/" : proxy, wake_)
                   .first->second;
  asked_.insert(endpoint);
  poll.set_period(period);
  return poll.latest();
}

void ClusterReader::drop_unread() {
  objects_.drop_unread();
  std::erase_if(polls_, [&](const auto& each) { return !asked_.contains(each.first); });
  asked_.clear();
}

ClusterReaders::ClusterReaders(Clusters& clusters, std::function<void()> wake)
    : clusters_(clusters), wake_(std::move(wake)), home_(clusters.home(), wake_) {}

std::shared_ptr<Cluster> ClusterReaders::connect(const std::string& name) {
  if (clusters_.registry().empty()) fail("cluster not found: the operator runs without --clusters-namespace");
  const kube::Key key{clusters_.registry(), name};
  const Document secret = home_->find(kSecrets, Scope::named, key);
  Registration registration;
  try {
    registration = Registration::read(secret);
  } catch (const Error& error) {
    clusters_.disconnect(name);
    fail("cluster not found: the Secret {} {}", key.str(), error.what());
  }
  return clusters_.connect(name, registration);
}

ClusterReader& ClusterReaders::named(const std::string& name, const std::string& name_space) {
  if (name.empty()) return home_;
  try {
    const std::shared_ptr<Cluster> target = connect(name);
    ClusterReader& reader = targets_.try_emplace(target.get(), target, wake_).first->second;
    read_.insert(target.get());
    const std::vector<std::string>& namespaces = target->registration().namespaces;
    if (!namespaces.empty() && !contains(namespaces, name_space))
      fail("its Secret does not list the namespace {}", name_space);
    if (!target->problem()) throw NotCachedYet();
    if (!target->problem()->empty()) fail("{}", *target->problem());
    return reader;
  } catch (const Error& error) {
    throw TargetUnavailable(fmt::format("The target {}: {}", name, error.what()));
  }
}

void ClusterReaders::drop_unread() {
  home_.drop_unread();
  std::erase_if(targets_, [&](const auto& each) { return !read_.contains(each.first); });
  for (auto& [cluster, reader] : targets_) reader.drop_unread();
  read_.clear();
}

}  // namespace ovenbird::operators
