#pragma once

#include <functional>
#include <set>
#include <string>

#include "cni/protocol.hpp"
#include "node/cni/sandbox_files.hpp"
#include "node/dns/domain_names.hpp"
#include "node/host/host_controller.hpp"
#include "node/workarounds/port_removals.hpp"

namespace ovenbird::node {

// CNI's verbs. A sandbox lasts from before its veth pair is made until that pair is gone, however it goes,
// and OVN has let go of it.
class CniHandler : AgentContext {
 public:
  // `not_ready` says why the node cannot take pods, or nothing.
  CniHandler(const AgentContext& context, HostController& host, const DomainNames& domain_names,
             std::function<std::string()> not_ready);

  // The result, which is empty for all verbs but ADD.
  Task<json::object> handle(const cni::Request& request, const Fd& pod_namespace);

  // Removes sandboxes whose veth is gone: the one named, or any.
  void remove_vanished(const std::string& veth = {});

 private:
  class Turn;

  Task<json::object> add(const cni::Request& request, const Fd& pod_namespace);
  Task<json::object> attach(const cni::Request& request, const Fd& pod_namespace, network::Sandbox sandbox,
                            Deadline deadline);
  Task<> check(const cni::Request& request, const Fd& pod_namespace);
  Task<> collect_garbage(const cni::Request& request);
  Task<> detach(std::string veth);
  void remove_sandbox(const std::string& veth);
  const network::Sandbox* find(const std::string& veth) const;

  // Each of these says what ADD still waits for, or nothing.
  std::string awaiting_address(const network::Attachment& attachment, const std::string& uid) const;
  std::string awaiting_name(std::int64_t reuse) const;
  std::string awaiting_port(const network::Sandbox& sandbox) const;
  std::string awaiting_policy(const kube::Key& pod, std::int64_t barrier) const;
  Task<> wait_for(std::function<std::string()> stage, Deadline deadline);
  Task<Turn> take_turn(std::vector<std::string> names);

  HostController& host_;
  const DomainNames& domain_names_;
  std::function<std::string()> not_ready_;
  SandboxFiles files_;
  host::Routing routing_;
  PortRemovals port_removals_;
  // The pods and veths that a request is at work on.
  std::set<std::string> busy_;
  Signal turn_ended_;
};

}  // namespace ovenbird::node
