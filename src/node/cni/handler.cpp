#include "node/cni/handler.hpp"

#include "base/text.hpp"
#include "network/gateway/gateway.hpp"
#include "network/pods/pod_ports.hpp"
#include "node/cni/result.hpp"

namespace ovenbird::node {

using cni::Code;
using cni::refuse;
using network::Sandbox;

namespace {

Deadline end_stage(const char* stage, Deadline start) {
  return Timing("ovenbird_cni_add_stage_seconds", "The stages of an ADD, each once it is through.",
                {{"stage", stage}})
      .since(start);
}

}  // namespace

// A lock on a pod or a veth. Requests for others run concurrently.
class CniHandler::Turn {
 public:
  Turn(CniHandler& owner, std::vector<std::string> names) : owner_(owner), names_(std::move(names)) {
    owner_.busy_.insert(names_.begin(), names_.end());
  }
  Turn(Turn&& other) noexcept : owner_(other.owner_), names_(std::exchange(other.names_, {})) {}
  ~Turn() {
    for (const std::string& name : names_) owner_.busy_.erase(name);
    if (!names_.empty()) owner_.turn_ended_.notify();
  }

 private:
  CniHandler& owner_;
  std::vector<std::string> names_;
};

CniHandler::CniHandler(const AgentContext& context, HostController& host, const DomainNames& domain_names,
                       std::function<std::string()> not_ready)
    : AgentContext(context),
      host_(host),
      domain_names_(domain_names),
      not_ready_(std::move(not_ready)),
      files_(options_.run_dir + "/sandboxes"),
      port_removals_(loop_, reconciler_, [this](const std::string& veth) { remove_sandbox(veth); }),
      turn_ended_(loop_) {
  std::vector<network::Attachment> gone;
  for (const Sandbox& sandbox : files_.load()) {
    if (routing_.link(sandbox.veth)) {
      zone_.sandboxes.set(sandbox.attachment, sandbox);
    } else {
      files_.remove(sandbox.veth);
      gone.push_back(sandbox.attachment);
    }
  }
  port_removals_.catch_up(std::move(gone));
}

Task<CniHandler::Turn> CniHandler::take_turn(std::vector<std::string> names) {
  const auto is_busy = [this](const std::string& name) { return busy_.contains(name); };
  while (std::ranges::any_of(names, is_busy)) co_await turn_ended_.wait();
  co_return Turn(*this, std::move(names));
}

Task<json::object> CniHandler::handle(const cni::Request& request, const Fd& pod_namespace) {
  if (request.verb == cni::Verb::status) {
    if (const std::string reason = not_ready_(); !reason.empty()) refuse(Code::not_available, "{}", reason);
    co_return json::object();
  }
  if (request.verb == cni::Verb::gc) {
    co_await collect_garbage(request);
    co_return json::object();
  }

  const std::string veth = cni::veth_name(request.container_id, request.interface);
  std::vector<std::string> names = {veth};
  if (request.verb == cni::Verb::add) names.push_back(request.pod_namespace + "/" + request.pod_name);
  const Turn turn = co_await take_turn(std::move(names));
  if (request.verb == cni::Verb::del) {
    // It goes by the container's id alone, so it cannot reach a later sandbox of the same pod.
    co_await detach(veth);
    co_return json::object();
  }

  try {
    host::check_pod_namespace(pod_namespace);
  } catch (const Error& error) {
    refuse(Code::invalid_environment, "CNI_NETNS {}: {}", quote(request.netns), error.what());
  }
  if (request.verb == cni::Verb::add) co_return co_await add(request, pod_namespace);
  co_await check(request, pod_namespace);
  co_return json::object();
}

Task<json::object> CniHandler::add(const cni::Request& request, const Fd& pod_namespace) {
  const Deadline start = Clock::now();
  const Deadline deadline = start + options_.cni_timeout;
  Sandbox sandbox{.veth = cni::veth_name(request.container_id, request.interface),
                  .cni_network = request.network,
                  .container_id = request.container_id,
                  .interface = request.interface,
                  .attachment = network::Attachment::primary({request.pod_namespace, request.pod_name}),
                  .has_veth = false};
  if (port_removals_.is_pending(sandbox.veth)) remove_sandbox(sandbox.veth);
  bool name_taken = false;
  co_await loop_.offload_pooled([&] { name_taken = host::has_link(pod_namespace, request.interface); });
  if (name_taken || find(sandbox.veth) != nullptr) {
    refuse(Code::invalid_environment, "CNI_IFNAME {} already exists in the container", request.interface);
  }
  co_await wait_for([&] { return awaiting_address(sandbox.attachment, request.pod_uid); }, deadline);

  // The pod's addresses pass to this sandbox, so its last one must lose them first.
  if (const Sandbox* earlier = zone_.sandboxes.peek(sandbox.attachment)) {
    if (earlier->container_id == request.container_id && !port_removals_.is_pending(earlier->veth)) {
      refuse(Code::invalid_environment, "CNI_IFNAME {}: the container already has its one interface, {}",
             request.interface, earlier->interface);
    }
    const std::string earlier_veth = earlier->veth;
    co_await detach(earlier_veth);
    remove_sandbox(earlier_veth);
  }
  const std::int64_t reuse = reconciler_.name_reuse().claim(sandbox.veth);
  co_await wait_for([&] { return awaiting_name(reuse); }, deadline);
  co_await wait_for([&] { return awaiting_address(sandbox.attachment, request.pod_uid); }, deadline);
  if (const std::string& problem = zone_.pods.peek(sandbox.attachment.pod)->bandwidth.problem;
      !problem.empty())
    refuse(Code::invalid_config, "{}", problem);
  sandbox.allocation = *zone_.allocations.peek(sandbox.attachment);
  end_stage("address", start);

  std::exception_ptr failure;
  try {
    co_return co_await attach(request, pod_namespace, sandbox, deadline);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  co_await detach(sandbox.veth);
  std::rethrow_exception(failure);
}

Task<json::object> CniHandler::attach(const cni::Request& request, const Fd& pod_namespace, Sandbox sandbox,
                                      Deadline deadline) {
  Deadline start = Clock::now();
  files_.save(sandbox);
  zone_.sandboxes.set(sandbox.attachment, sandbox);
  const host::PodLink link = network::pod_link(*zone_.node(), sandbox);
  Mac host_mac;
  co_await loop_.offload_pooled([&] { host_mac = host::create_pod_link(pod_namespace, link); });
  start = end_stage("veth", start);

  sandbox.has_veth = true;
  zone_.sandboxes.set(sandbox.attachment, sandbox);
  reconciler_.compile();
  const kube::Key& pod = sandbox.attachment.pod;
  const bool needs_host = zone_.host.by_owner().contains(network::kPodOwner.name(pod)) ||
                          zone_.host.by_owner().contains(network::kSelectedOwner.name(pod));
  const std::uint64_t host_revision = needs_host ? zone_.host.revision : 0;
  // The port may have been bound before the pod's ACLs were installed.
  const std::int64_t barrier = zone_.requirements(pod).is_restricted ? reconciler_.barrier().raise() : 0;
  co_await wait_for([&] { return awaiting_port(sandbox); }, deadline);
  start = end_stage("binding", start);
  co_await wait_for([&] { return awaiting_policy(pod, barrier); }, deadline);
  start = end_stage("policy", start);
  co_await wait_for([&] { return host_.reached(host_revision) ? "" : "host rules: " + host_.not_ready(); },
                    deadline);
  end_stage("host", start);
  // When Open vSwitch lets go of an earlier veth of this name, it may write stale flags to this one.
  if (const auto host_end = routing_.link(sandbox.veth)) routing_.set_up(*host_end);
  co_return add_result(request, link, host_mac);
}

Task<> CniHandler::wait_for(std::function<std::string()> stage, Deadline deadline) {
  reconciler_.compile();
  // Polls as well, since a watch that recovers sends no notification.
  while (!stage().empty()) {
    if (Clock::now() >= deadline)
      refuse(Code::try_again_later, "gave up after {} s at the stage {}", options_.cni_timeout.count(),
             stage());
    co_await reconciler_.progress().wait(std::min(deadline, after(500ms)));
  }
}

std::string CniHandler::awaiting_address(const network::Attachment& attachment,
                                         const std::string& uid) const {
  const kube::Key& key = attachment.pod;
  if (const std::string reason = not_ready_(); !reason.empty()) return "node: " + reason;
  const network::Pod* pod = zone_.pods.peek(key);
  if (pod == nullptr) return fmt::format("pod: the API server shows no pod {} on this node", key.str());
  if (!uid.empty() && pod->runtime_uid != uid)
    return fmt::format("pod: the API server shows {} with another UID than {}", key.str(), uid);
  if (!pod->needs_port) return fmt::format("pod: {} has finished, or is on the host's network", key.str());
  const network::PodAllocation* allocation = zone_.allocations.peek(attachment);
  if (allocation == nullptr || allocation->pod_uid != pod->runtime_uid)
    return "address: the node's subnet has no free address";
  if (const std::string cause = reconciler_.policy_watch_lag(key); !cause.empty()) return "policy: " + cause;
  if (zone_.namespaces.peek({.name = key.name_space.str()}) == nullptr)
    return "policy: the API server shows no namespace " + key.name_space.str();
  return {};
}

std::string CniHandler::awaiting_name(std::int64_t reuse) const {
  if (reconciler_.name_reuse().passed(reuse)) return {};
  const std::string* refusal = reconciler_.vswitch().refusal(network::kUplinkOwner.name({}));
  const std::string cause =
      refusal != nullptr ? "the uplink is refused: " + *refusal : reconciler_.vswitch().last_error();
  return "vswitch: " + (cause.empty() ? "ovs-vswitchd has not caught up with its database" : cause);
}

std::string CniHandler::awaiting_policy(const kube::Key& pod, std::int64_t barrier) const {
  if (barrier == 0) return {};
  const network::PodRequirements requirements = zone_.requirements(pod);
  for (const std::string& owner : requirements.owners) {
    if (const std::string* refusal = reconciler_.northbound().refusal(owner))
      return fmt::format("policy: the rows of {} are refused: {}", owner, *refusal);
  }
  if (!domain_names_.covers(pod)) return "policy: Open vSwitch does not pass the pod's DNS answers on yet";
  return reconciler_.barrier().passed(barrier) ? ""
                                               : "policy: ovn-controller has not installed the pod's rules";
}

std::string CniHandler::awaiting_port(const Sandbox& sandbox) const {
  const std::string owner = network::kPodOwner.name(sandbox.attachment.pod);
  const auto awaiting = [&](const ovsdb::Database& database) -> std::string {
    const std::string* refusal = database.refusal(owner);
    return refusal != nullptr ? "the port is refused: " + *refusal : database.last_error();
  };
  const ovsdb::Row* interface = reconciler_.vswitch().replica().find(network::sandbox_interface(sandbox));
  if (const std::string cause = awaiting(reconciler_.northbound()); !cause.empty())
    return "northbound: " + cause;
  if (const std::string cause = awaiting(reconciler_.vswitch()); !cause.empty()) return "vswitch: " + cause;
  if (interface == nullptr) return fmt::format("vswitch: {} is not in br-int", sandbox.veth);
  if ((*interface)["ofport"].integer() <= 0) {
    return fmt::format("vswitch: ovs-vswitchd has not opened {} {}", sandbox.veth,
                       (*interface)["error"].text());
  }
  if (network::is_installed(interface)) return {};
  return fmt::format("binding: ovn-controller has not bound the port {}; see that it and ovn-northd run",
                     sandbox.attachment.port_name());
}

Task<> CniHandler::check(const cni::Request& request, const Fd& pod_namespace) {
  const Sandbox* found = find(cni::veth_name(request.container_id, request.interface));
  if (found == nullptr || port_removals_.is_pending(found->veth))
    refuse(Code::unknown_container, "the container {} has no {} of ours", request.container_id,
           request.interface);
  const Sandbox sandbox = *found;
  if (zone_.node() == nullptr) refuse(Code::try_again_later, "{}", zone_.waiting_for());
  host::PodLink link = network::pod_link(*zone_.node(), sandbox);
  hold_against_result(request.previous_result, link);
  co_await loop_.offload_pooled([&] { host::verify_pod_link(pod_namespace, link); });
  if (const std::string stage = awaiting_port(sandbox); !stage.empty())
    fail("the port does not work: {}", stage);
}

Task<> CniHandler::collect_garbage(const cni::Request& request) {
  std::vector<std::string> stale;
  for (const auto& [attachment, sandbox] : zone_.sandboxes.peek()) {
    if (sandbox.cni_network == request.network && !request.valid_veths.contains(sandbox.veth) &&
        !busy_.contains(sandbox.veth)) {
      stale.push_back(sandbox.veth);
    }
  }
  for (const std::string& veth : stale) {
    const Turn turn = co_await take_turn(std::vector<std::string>(1, veth));
    co_await detach(veth);
  }
}

// Only the veth has to go now. The rows follow, so a daemon that is down does not block DEL.
Task<> CniHandler::detach(std::string veth) {
  co_await loop_.offload_pooled([&veth] { host::Routing().remove_link(veth); });
  if (const Sandbox* sandbox = find(veth)) {
    port_removals_.begin(*sandbox);
  } else {
    remove_sandbox(veth);
  }
  const ovsdb::Database& vswitch = reconciler_.vswitch();
  const std::uint64_t revision = vswitch.revision();
  co_await reconciler_.progress().until(
      [&] { return (vswitch.reached(revision) && !port_removals_.is_pending(veth)) || !vswitch.connected(); },
      after(2s));
}

void CniHandler::remove_sandbox(const std::string& veth) {
  files_.remove(veth);
  port_removals_.on_sandbox_removed(veth);
  if (const Sandbox* sandbox = find(veth)) {
    reconciler_.name_reuse().on_removed(veth);
    zone_.sandboxes.set(network::Attachment(sandbox->attachment), std::nullopt);
  }
  reconciler_.compile();
}

void CniHandler::remove_vanished(const std::string& veth) {
  const auto has_vanished = [&](const Sandbox& each) {
    return (veth.empty() || each.veth == veth) && !busy_.contains(each.veth) && !routing_.link(each.veth);
  };
  for (const Sandbox& sandbox : filtered(zone_.sandboxes.peek() | std::views::values, has_vanished))
    port_removals_.begin(sandbox);
}

const Sandbox* CniHandler::find(const std::string& veth) const {
  for (const auto& [attachment, sandbox] : zone_.sandboxes.peek()) {
    if (sandbox.veth == veth) return &sandbox;
  }
  return nullptr;
}

}  // namespace ovenbird::node
