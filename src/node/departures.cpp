#include "node/departures.hpp"

#include "network/pods.hpp"
#include "network/tables.hpp"

namespace ovenbird::node {
namespace {

// After this, ovn-controller is taken to be down, and the next one knows nothing of the port.
constexpr auto kControllerPatience = 30s;

}  // namespace

void Departures::begin(network::Sandbox sandbox) {
  if (is_leaving(sandbox.veth)) return;
  if (!is_plugged(sandbox.pod)) return forget_(sandbox.veth);
  leaving_.insert(sandbox.veth);
  loop_.spawn(await_release(sandbox.veth, sandbox.pod));
  sandbox.has_veth = false;
  reconciler_.zone().put_sandbox(std::move(sandbox));
  reconciler_.compile();
}

void Departures::catch_up(std::vector<kube::Key> pods) {
  if (pods.empty()) return;
  reconciler_.spare_interfaces(true);
  loop_.spawn(await_removal(std::move(pods)));
}

// ovn-controller keeps a conntrack zone on the bridge for each port whose interface it knows.
bool Departures::is_plugged(const kube::Key& pod) const {
  const ovsdb::Row* bridge = reconciler_.vswitch().replica().find(network::ovs::kBridge, "br-int");
  return bridge != nullptr &&
         !(*bridge)["external_ids"].text_at("ct-zone-" + network::pod_port_name(pod)).empty();
}

Task<> Departures::await_release(std::string veth, kube::Key pod) {
  co_await reconciler_.progress().until([&] { return !is_leaving(veth) || !is_plugged(pod); },
                                        after(kControllerPatience));
  if (is_leaving(veth)) forget_(veth);
}

Task<> Departures::await_removal(std::vector<kube::Key> pods) {
  co_await reconciler_.progress().until([this] { return reconciler_.zone().site() != nullptr; });
  if (std::ranges::any_of(pods, [this](const kube::Key& pod) { return is_plugged(pod); })) {
    const std::int64_t number = reconciler_.barrier().raise();
    co_await reconciler_.progress().until([&] { return reconciler_.barrier().passed(number); },
                                          after(kControllerPatience));
  }
  reconciler_.spare_interfaces(false);
  reconciler_.compile();
}

}  // namespace ovenbird::node
