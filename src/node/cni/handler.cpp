#include "node/cni/handler.hpp"

#include "base/text.hpp"
#include "network/pods/pod_ports.hpp"
#include "network/secondary/secondary_link.hpp"
#include "node/cni/install.hpp"
#include "node/cni/result.hpp"
#include "node/workarounds/unrecorded_zones.hpp"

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

// A lock on a pod or a container. Requests for others run concurrently.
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
      stages_(context, domain_names, std::move(not_ready)),
      files_(options_.run_dir + "/sandboxes"),
      port_removals_(loop_, reconciler_, [this](const std::string& veth) { remove_sandbox(veth); }),
      turn_ended_(loop_) {
  std::vector<Sandbox> gone;
  const std::vector<Sandbox> recorded = files_.load();
  for (const Sandbox& sandbox : recorded) {
    const auto is_its_primary = [&](const Sandbox& each) {
      return each.attachment.is_primary() && each.container_id == sandbox.container_id &&
             routing_.link(each.veth);
    };
    if (!sandbox.attachment.is_primary() && std::ranges::none_of(recorded, is_its_primary))
      routing_.remove_link(sandbox.veth);
    if (routing_.link(sandbox.veth)) {
      zone_.sandboxes.set(sandbox.attachment, sandbox);
    } else {
      files_.remove(sandbox.veth);
      gone.push_back(sandbox);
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
    if (const std::string reason = stages_.node(); !reason.empty()) refuse(Code::not_available, "{}", reason);
    co_return json::object();
  }
  if (request.verb == cni::Verb::gc) {
    co_await collect_garbage(request);
    co_return json::object();
  }

  std::vector<std::string> names = {request.container_id};
  if (request.verb == cni::Verb::add) names.push_back(request.pod_namespace + "/" + request.pod_name);
  const Turn turn = co_await take_turn(std::move(names));
  if (request.verb == cni::Verb::del) {
    // It goes by the container's id alone, so it cannot reach a later sandbox of the same pod.
    co_await detach(with_secondaries(cni::veth_name(request.container_id, request.interface)));
    co_return json::object();
  }

  try {
    host::check_pod_namespace(pod_namespace);
  } catch (const Error& error) {
    refuse(Code::invalid_environment, "CNI_NETNS {}: {}", quote(request.netns), error.what());
  }
  if (request.verb == cni::Verb::add && request.definition.empty())
    co_return co_await add(request, pod_namespace);
  if (request.verb == cni::Verb::add) co_return co_await add_for_multus(request, pod_namespace);
  co_await check(request, pod_namespace);
  co_return json::object();
}

Task<json::object> CniHandler::add(const cni::Request& request, const Fd& pod_namespace) {
  const Deadline start = Clock::now();
  const Deadline deadline = start + options_.cni_timeout;
  const kube::Key key{request.pod_namespace, request.pod_name};
  const std::string veth = cni::veth_name(request.container_id, request.interface);
  if (port_removals_.is_pending(veth)) remove_sandbox(veth);
  // Multus calls again for each secondary interface, and fails if it finds one there already.
  const bool is_under_multus = has_multus(options_);
  bool name_taken = false;
  co_await loop_.offload_pooled([&] { name_taken = host::has_link(pod_namespace, request.interface); });
  if (name_taken || find(veth) != nullptr) {
    refuse(Code::invalid_environment, "CNI_IFNAME {} already exists in the container", request.interface);
  }
  co_await wait_for([&] { return stages_.address(key, request.pod_uid); }, deadline);
  admit(*zone_.pods.peek(key), is_under_multus);

  // The pod's addresses pass to this sandbox, so its last one must lose them first.
  std::vector<std::string> earlier;
  network::Inputs untracked;
  for (const auto& [attachment, sandbox] : zone_.sandboxes.of_object(untracked, key)) {
    if (attachment.is_primary() && sandbox.container_id == request.container_id &&
        !port_removals_.is_pending(sandbox.veth)) {
      refuse(Code::invalid_environment, "CNI_IFNAME {}: the container already has its one interface, {}",
             request.interface, sandbox.interface);
    }
    earlier.push_back(sandbox.veth);
  }
  const std::vector<network::InterfaceRequest> requests = zone_.pods.peek(key)->interfaces;
  if (!earlier.empty()) co_await detach(earlier);
  for (const std::string& each : earlier) remove_sandbox(each);
  for (const network::InterfaceRequest& each : requests)
    reconciler_.name_reuse().claim(cni::veth_name(request.container_id, each.interface));
  const std::int64_t reuse = reconciler_.name_reuse().claim(veth);
  co_await wait_for([&] { return stages_.name(reuse); }, deadline);

  const std::function<std::string()> awaiting = [&] {
    const std::string stage = stages_.address(key, request.pod_uid);
    return stage.empty() ? stages_.networks(*zone_.pods.peek(key), !is_under_multus) : stage;
  };
  co_await wait_for(awaiting, deadline);
  admit(*zone_.pods.peek(key), is_under_multus);
  end_stage("address", start);
  co_return co_await attach(request, pod_namespace,
                            plugs_for(request, *zone_.pods.peek(key), is_under_multus), deadline);
}

Task<json::object> CniHandler::add_for_multus(const cni::Request& request, const Fd& pod_namespace) {
  const Deadline deadline = after(options_.cni_timeout);
  const kube::Key key{request.pod_namespace, request.pod_name};
  co_await wait_for([&] { return stages_.address(key, request.pod_uid); }, deadline);
  const std::string veth = cni::veth_name(request.container_id, request.interface);
  if (port_removals_.is_pending(veth)) remove_sandbox(veth);
  const std::int64_t reuse = reconciler_.name_reuse().claim(veth);
  co_await wait_for([&] { return stages_.name(reuse); }, deadline);

  const Sandbox* primary = zone_.sandboxes.peek(network::Attachment::primary(key));
  if (primary == nullptr || primary->container_id != request.container_id)
    refuse(Code::unknown_container, "the container {} is not on the default network", request.container_id);
  const Sandbox sibling = *primary;
  const network::PodInterface* interface = nullptr;
  const std::function<std::string()> awaiting = [&] {
    interface = find_interface(sibling, request.interface);
    if (interface == nullptr || interface->is_foreign ||
        interface->request.definition.str() != request.definition) {
      refuse(Code::invalid_config, "the pod's annotation did not ask for {} as {} when its sandbox was made",
             quote(request.definition), request.interface);
    }
    return stages_.network(*interface);
  };
  co_await wait_for(awaiting, deadline);
  std::vector<Plug> plugs(1, plug_for(request, *interface));
  if (find(veth) != nullptr) co_return result_for(request, plugs.front().link);
  co_return co_await attach(request, pod_namespace, std::move(plugs), deadline);
}

void CniHandler::admit(const network::Pod& pod, bool is_under_multus) const {
  if (zone_.namespaces.peek({.name = pod.key.name_space.str()})->wants_primary_network) {
    refuse(
        Code::invalid_config,
        "the namespace has the label {}, and Ovenbird has no primary user-defined networks; remove the label "
        "to put its pods on the default network",
        network::kPrimaryNetworkLabel);
  }
  if (!pod.bandwidth.problem.empty()) refuse(Code::invalid_config, "{}", pod.bandwidth.problem);
  // It may be meant for other plugins alone.
  if (!pod.interfaces_problem.empty() && !is_under_multus)
    refuse(Code::invalid_config, "{}", pod.interfaces_problem);
}

std::vector<CniHandler::Plug> CniHandler::plugs_for(const cni::Request& request, const network::Pod& pod,
                                                    bool is_under_multus) const {
  const auto primary = network::Attachment::primary(pod.key);
  const Sandbox sandbox{.veth = cni::veth_name(request.container_id, request.interface),
                        .cni_network = request.network,
                        .container_id = request.container_id,
                        .interface = request.interface,
                        .attachment = primary,
                        .allocation = *zone_.allocations.peek(primary),
                        .has_veth = false};
  std::vector<Plug> plugs = {{sandbox, network::pod_link(*zone_.node(), sandbox)}};
  if (is_under_multus) return plugs;
  for (const network::InterfaceRequest& each : pod.interfaces) {
    const network::PodInterface& interface =
        *zone_.interfaces.local.peek(network::PodInterface::wanted(zone_.config.name, pod, each).key);
    if (interface.grant) {
      plugs.push_back(plug_for(request, interface));
      network::yield_default_routes(plugs.front().link, plugs.back().link);
    } else {
      reconciler_.events().warn(pod.reference(), "Unsupported",
                                fmt::format("{}: {} is for another CNI plugin, which only Multus can call",
                                            each.interface, each.definition.str()));
    }
  }
  return plugs;
}

CniHandler::Plug CniHandler::plug_for(const cni::Request& request,
                                      const network::PodInterface& interface) const {
  const std::string& name = interface.request.interface;
  const Sandbox sandbox{.veth = cni::veth_name(request.container_id, name),
                        .cni_network = request.network,
                        .container_id = request.container_id,
                        .interface = name,
                        .attachment = {interface.pod, interface.grant->network.key, name},
                        .allocation = {interface.pod_uid, interface.grant->assigned},
                        .has_veth = false,
                        .port = interface.port_name()};
  return {sandbox, network::secondary_link(*zone_.node(), interface, sandbox.veth)};
}

const network::PodInterface* CniHandler::find_interface(const Sandbox& sibling,
                                                        const std::string& name) const {
  network::Inputs untracked;
  for (const auto* each :
       zone_.interfaces.of_pod(untracked, sibling.attachment.pod, sibling.allocation.pod_uid)) {
    if (each->request.interface == name) return each;
  }
  return nullptr;
}

Task<json::object> CniHandler::attach(const cni::Request& request, const Fd& pod_namespace,
                                      std::vector<Plug> plugs, Deadline deadline) {
  std::exception_ptr failure;
  try {
    co_await plug_in(pod_namespace, plugs, deadline);
    for (const Plug& plug : plugs) report_overlaps(plug);
    co_return result_for(request, plugs.front().link);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  co_await detach(transformed(plugs, [](const Plug& plug) { return plug.sandbox.veth; }));
  std::rethrow_exception(failure);
}

void CniHandler::report_overlaps(const Plug& plug) const {
  const network::Pod* pod = zone_.pods.peek(plug.sandbox.attachment.pod);
  if (pod == nullptr || plug.link.unrouted.empty()) return;
  reconciler_.events().warn(
      pod->reference(), "SubnetOverlaps",
      fmt::format("{}: {} is inside the cluster's pod or Service range, so only packets from {} leave by it",
                  plug.link.pod_name, plug.link.unrouted.front().network(),
                  plug.link.unrouted.front().address));
}

Task<> CniHandler::plug_in(const Fd& pod_namespace, std::vector<Plug>& plugs, Deadline deadline) {
  Deadline start = Clock::now();
  for (const Plug& plug : plugs) {
    files_.save(plug.sandbox);
    zone_.sandboxes.set(plug.sandbox.attachment, plug.sandbox);
  }
  co_await loop_.offload_pooled([&] {
    for (const Plug& plug : plugs) host::create_pod_link(pod_namespace, plug.link);
  });
  start = end_stage("veth", start);
  for (Plug& plug : plugs) {
    plug.sandbox.has_veth = true;
    zone_.sandboxes.set(plug.sandbox.attachment, plug.sandbox);
  }
  reconciler_.compile();

  const kube::Key& pod = plugs.front().sandbox.attachment.pod;
  const bool needs_host = zone_.host.by_owner().contains(network::kPodOwner.name(pod)) ||
                          zone_.host.by_owner().contains(network::kSelectedOwner.name(pod));
  const std::uint64_t host_revision = needs_host ? zone_.host.revision : 0;
  // The port may have been bound before the pod's ACLs were installed.
  std::int64_t barrier = zone_.requirements(pod).is_restricted ? reconciler_.barrier().raise() : 0;
  for (const Plug& plug : plugs) co_await wait_for([&] { return stages_.port(plug.sandbox); }, deadline);
  std::vector<std::string> ports;
  for (const Plug& plug : plugs) {
    if (!plug.sandbox.is_on_neutron()) ports.push_back(plug.sandbox.port_name());
  }
  co_await await_conntrack_zones(reconciler_, pod, std::move(ports));
  // ovn-controller builds the rest of a secondary network only once it has bound a port of it.
  const auto is_in_new_network = [](const Plug& plug) {
    return !plug.sandbox.attachment.is_primary() && !plug.sandbox.is_on_neutron();
  };
  if (std::ranges::any_of(plugs, is_in_new_network)) barrier = reconciler_.barrier().raise();
  start = end_stage("binding", start);
  co_await wait_for([&] { return stages_.policy(pod, barrier); }, deadline);
  start = end_stage("policy", start);
  co_await wait_for([&] { return host_.reached(host_revision) ? "" : "host rules: " + host_.not_ready(); },
                    deadline);
  end_stage("host", start);
  // When Open vSwitch lets go of an earlier veth of this name, it may write stale flags to this one.
  for (const Plug& plug : plugs) {
    if (const auto host_end = routing_.link(plug.sandbox.veth)) routing_.set_up(*host_end);
  }
}

json::object CniHandler::result_for(const cni::Request& request, const host::PodLink& link) {
  const std::optional<host::Link> host_end = routing_.link(link.host_name);
  if (!host_end) fail("the interface {} has vanished", link.host_name);
  return add_result(request, link, host_end->mac);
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

Task<> CniHandler::check(const cni::Request& request, const Fd& pod_namespace) {
  const Sandbox* found = find(cni::veth_name(request.container_id, request.interface));
  if (found == nullptr || port_removals_.is_pending(found->veth))
    refuse(Code::unknown_container, "the container {} has no {} of ours", request.container_id,
           request.interface);
  const Sandbox sandbox = *found;
  if (zone_.node() == nullptr) refuse(Code::try_again_later, "{}", zone_.waiting_for());
  const network::PodInterface* secondary = find_interface(sandbox, sandbox.interface);
  if (secondary != nullptr && !secondary->grant) secondary = nullptr;
  if (secondary == nullptr && !sandbox.attachment.is_primary()) fail("its PodInterface is gone");
  host::PodLink link =
      secondary != nullptr ? plug_for(request, *secondary).link : network::pod_link(*zone_.node(), sandbox);
  hold_against_result(request.previous_result, link);
  co_await loop_.offload_pooled([&] { host::verify_pod_link(pod_namespace, link); });
  if (const std::string stage = stages_.port(sandbox); !stage.empty())
    fail("the port does not work: {}", stage);
}

Task<> CniHandler::collect_garbage(const cni::Request& request) {
  // The runtime knows only of primary interfaces.
  const auto is_stale = [&](const Sandbox& each) {
    return each.attachment.is_primary() && each.cni_network == request.network &&
           !request.valid_veths.contains(each.veth) && !busy_.contains(each.container_id);
  };
  for (const Sandbox& sandbox : filtered(zone_.sandboxes.peek() | std::views::values, is_stale)) {
    const Turn turn = co_await take_turn(std::vector<std::string>(1, sandbox.container_id));
    co_await detach(with_secondaries(sandbox.veth));
  }
}

std::vector<std::string> CniHandler::with_secondaries(const std::string& veth) const {
  const Sandbox* named = find(veth);
  if (named == nullptr || !named->attachment.is_primary()) return {veth};
  std::vector<std::string> veths;
  network::Inputs untracked;
  for (const auto& [attachment, sandbox] : zone_.sandboxes.of_object(untracked, named->attachment.pod)) {
    if (sandbox.container_id == named->container_id) veths.push_back(sandbox.veth);
  }
  return veths;
}

// Only the veths have to go now. The rows follow, so a daemon that is down does not block DEL.
Task<> CniHandler::detach(std::vector<std::string> veths) {
  co_await loop_.offload_pooled([&veths] {
    host::Routing routing;
    for (const std::string& veth : veths) routing.remove_link(veth);
  });
  for (const std::string& veth : veths) {
    if (const Sandbox* sandbox = find(veth)) {
      port_removals_.begin(*sandbox);
    } else {
      remove_sandbox(veth);
    }
  }
  const ovsdb::Database& vswitch = reconciler_.vswitch();
  const std::uint64_t revision = vswitch.revision();
  const auto is_pending = [this](const std::string& veth) { return port_removals_.is_pending(veth); };
  co_await reconciler_.progress().until(
      [&] {
        return (vswitch.reached(revision) && std::ranges::none_of(veths, is_pending)) || !vswitch.connected();
      },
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
    return (veth.empty() || each.veth == veth) && !busy_.contains(each.container_id) &&
           !routing_.link(each.veth);
  };
  for (const Sandbox& sandbox : filtered(zone_.sandboxes.peek() | std::views::values, has_vanished)) {
    // The plugin deletes only the primary interface when it cannot reach the agent.
    for (const std::string& other : with_secondaries(sandbox.veth)) routing_.remove_link(other);
    port_removals_.begin(sandbox);
  }
}

const Sandbox* CniHandler::find(const std::string& veth) const {
  for (const auto& [attachment, sandbox] : zone_.sandboxes.peek()) {
    if (sandbox.veth == veth) return &sandbox;
  }
  return nullptr;
}

}  // namespace ovenbird::node
