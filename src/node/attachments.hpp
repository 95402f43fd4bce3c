#pragma once

#include <functional>
#include <set>
#include <string>

#include "cni/protocol.hpp"
#include "node/departures.hpp"
#include "node/host_keeper.hpp"
#include "node/sandbox_files.hpp"

namespace ovenbird::node {

// CNI's verbs. A sandbox lasts from before its veth pair is made until that pair is gone, however it goes,
// and OVN has let go of it.
class Attachments {
 public:
  // `not_ready` says why the node cannot take pods, or nothing.
  Attachments(Loop& loop, const Options& options, Reconciler& reconciler, HostKeeper& host,
              std::function<std::string()> not_ready);

  // The result, which is empty for all verbs but ADD.
  Task<json::object> handle(const cni::Request& request, const Fd& pod_namespace);

  // Forgets sandboxes whose veth is gone: the one named, or any.
  void forget_vanished(const std::string& veth = {});

 private:
  class Turn;

  Task<json::object> add(const cni::Request& request, const Fd& pod_namespace);
  Task<json::object> attach(const cni::Request& request, const Fd& pod_namespace, network::Sandbox sandbox,
                            Deadline deadline);
  Task<> check(const cni::Request& request, const Fd& pod_namespace);
  Task<> collect_garbage(const cni::Request& request);
  Task<> detach(std::string veth);
  void forget(const std::string& veth);
  const network::Sandbox* find(const std::string& veth) const;

  // Each of these names the stage that is not through yet, or gives nothing.
  std::string awaiting_address(const kube::Key& pod, const std::string& uid) const;
  std::string awaiting_name(std::int64_t reuse) const;
  std::string awaiting_port(const network::Sandbox& sandbox) const;
  std::string awaiting_guards(const kube::Key& pod, std::int64_t barrier) const;
  Task<> wait_for(std::function<std::string()> stage, Deadline deadline);
  Task<Turn> take_turn(std::vector<std::string> names);

  Loop& loop_;
  const Options& options_;
  Reconciler& reconciler_;
  network::Zone& zone_;
  HostKeeper& host_;
  std::function<std::string()> not_ready_;
  SandboxFiles files_;
  host::Routing routing_;
  Departures departures_;
  // The pods and veths that a request is at work on.
  std::set<std::string> busy_;
  Signal turn_ended_;
};

}  // namespace ovenbird::node
