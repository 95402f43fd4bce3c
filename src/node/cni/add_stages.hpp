#pragma once

#include "node/dns/domain_names.hpp"
#include "node/sync/reconciler.hpp"

namespace ovenbird::node {

// What ADD waits for. Each of these names the stage that it is still in and why, or gives nothing.
class AddStages : AgentContext {
 public:
  // `not_ready` says why the node cannot take pods, or nothing.
  AddStages(const AgentContext& context, const DomainNames& domain_names,
            std::function<std::string()> not_ready)
      : AgentContext(context), domain_names_(domain_names), not_ready_(std::move(not_ready)) {}

  std::string node() const { return not_ready_(); }
  std::string address(const kube::Key& key, const std::string& uid) const;
  // For each network that the pod asks for. The pod has to be known.
  std::string networks(const network::Pod& pod, bool needs_grants) const;
  std::string network(const network::PodInterface& interface) const;
  std::string name(std::int64_t reuse) const;
  std::string port(const network::Sandbox& sandbox) const;
  std::string policy(const kube::Key& pod, std::int64_t barrier) const;

 private:
  const network::PodInterface* interface_of(const network::Sandbox& sandbox) const;

  const DomainNames& domain_names_;
  std::function<std::string()> not_ready_;
};

}  // namespace ovenbird::node
