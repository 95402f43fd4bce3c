#include "node/workarounds/port_removals.hpp"

#include "network/model/ovn_tables.hpp"
#include "network/pods/pod_ports.hpp"

namespace ovenbird::node {
namespace {

// After this, ovn-controller is taken to be down, and the next one knows nothing of the port.
constexpr auto kControllerTimeout = 30s;

}  // namespace

void PortRemovals::begin(network::Sandbox sandbox) {
  if (is_pending(sandbox.veth)) return;
  if (!is_plugged(sandbox)) return remove_sandbox_(sandbox.veth);
  pending_.insert(sandbox.veth);
  loop_.spawn(await_release(sandbox));
  sandbox.has_veth = false;
  reconciler_.zone().sandboxes.set(sandbox.attachment, sandbox);
  reconciler_.compile();
}

void PortRemovals::catch_up(std::vector<network::Sandbox> sandboxes) {
  if (sandboxes.empty()) return;
  reconciler_.defer_ovs_pruning(true);
  loop_.spawn(await_removal(std::move(sandboxes)));
}

// ovn-controller keeps a conntrack zone on the bridge for each port whose interface it knows.
bool PortRemovals::is_plugged(const network::Sandbox& sandbox) const {
  const ovsdb::Row* bridge = reconciler_.vswitch().replica().find(network::ovs::kBridge, "br-int");
  return bridge != nullptr && !(*bridge)["external_ids"].text_at("ct-zone-" + sandbox.port_name()).empty();
}

Task<> PortRemovals::await_release(network::Sandbox sandbox) {
  const std::string& veth = sandbox.veth;
  co_await reconciler_.progress().until([&] { return !is_pending(veth) || !is_plugged(sandbox); },
                                        after(kControllerTimeout));
  if (is_pending(veth)) remove_sandbox_(veth);
}

Task<> PortRemovals::await_removal(std::vector<network::Sandbox> sandboxes) {
  co_await reconciler_.progress().until([this] { return reconciler_.zone().node() != nullptr; });
  if (std::ranges::any_of(sandboxes,
                          [this](const network::Sandbox& sandbox) { return is_plugged(sandbox); })) {
    const std::int64_t number = reconciler_.barrier().raise();
    co_await reconciler_.progress().until([&] { return reconciler_.barrier().passed(number); },
                                          after(kControllerTimeout));
  }
  reconciler_.defer_ovs_pruning(false);
  reconciler_.compile();
}

}  // namespace ovenbird::node
