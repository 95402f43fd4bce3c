#pragma once

#include <functional>
#include <set>
#include <string>

#include "cni/protocol.hpp"
#include "node/cni/add_stages.hpp"
#include "node/cni/sandbox_files.hpp"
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

  // One interface that is to be made.
  struct Plug {
    network::Sandbox sandbox;
    host::PodLink link;
  };

  Task<json::object> add(const cni::Request& request, const Fd& pod_namespace);
  Task<json::object> add_for_multus(const cni::Request& request, const Fd& pod_namespace);
  // Refuses a pod that may not start.
  void admit(const network::Pod& pod, bool is_under_multus) const;
  std::vector<Plug> plugs_for(const cni::Request& request, const network::Pod& pod,
                              bool is_under_multus) const;
  void report_overlaps(const Plug& plug) const;
  Plug plug_for(const cni::Request& request, const network::PodInterface& interface) const;
  const network::PodInterface* find_interface(const network::Sandbox& sibling, const std::string& name) const;
  // The first one's result. After an Error, none of them is left.
  Task<json::object> attach(const cni::Request& request, const Fd& pod_namespace, std::vector<Plug> plugs,
                            Deadline deadline);
  Task<> plug_in(const Fd& pod_namespace, std::vector<Plug>& plugs, Deadline deadline);
  json::object result_for(const cni::Request& request, const host::PodLink& link);
  Task<> check(const cni::Request& request, const Fd& pod_namespace);
  Task<> collect_garbage(const cni::Request& request);
  Task<> detach(std::vector<std::string> veths);
  // That one, and for a primary interface the other veths of its container.
  std::vector<std::string> with_secondaries(const std::string& veth) const;
  void remove_sandbox(const std::string& veth);
  const network::Sandbox* find(const std::string& veth) const;

  Task<> wait_for(std::function<std::string()> stage, Deadline deadline);
  Task<Turn> take_turn(std::vector<std::string> names);

  HostController& host_;
  AddStages stages_;
  SandboxFiles files_;
  host::Routing routing_;
  PortRemovals port_removals_;
  // The pods and containers that a request is at work on.
  std::set<std::string> busy_;
  Signal turn_ended_;
};

}  // namespace ovenbird::node
