#include "cluster/networks/network_controller.hpp"

#include <random>

namespace ovenbird::cluster {
namespace {

constexpr int kWritesAtOnce = 8;

kube::WatchOptions options_for(const network::WatchSpec& spec) {
  return {.absence_interval = spec.absence_interval};
}

}  // namespace

NetworkController::NetworkController(kube::Client& client, kube::EventRecorder& events,
                                     const kube::Lease& lease, const network::AddressPlan& plan,
                                     const kube::Store<network::Node>& nodes)
    : nodes_(nodes),
      work_(client.loop()),
      writer_(client, {"writing secondary networks", kWritesAtOnce, [&lease] { return lease.held(); },
                       [this](const std::string& name) {
                         model_.write_errors.set({.name = name}, network::unless_empty(writer_.error(name)));
                       }}),
      model_(plan, {[this] { work_.pull(); },
                    [this](const std::string& name, std::optional<kube::Write> write) {
                      if (!write) model_.write_errors.set({.name = name}, std::nullopt);
                      writer_.set(name, std::move(write));
                    },
                    std::bind_front(&kube::EventRecorder::warn, &events)}),
      grants_(model_, fmt::format("{:08x}{:08x}", std::random_device{}(), std::random_device{}())),
      demanded_watches_(client, model_.engine, options_for) {
  for (const network::WatchSpec& spec : model_.engine.watches)
    watches_.emplace_back(client, *spec.resource, *spec.sink, options_for(spec));
  client.loop().spawn(run());
}

void NetworkController::on_node(const kube::Key& key, const network::Node* node) {
  model_.nodes.set(key, node != nullptr ? std::optional(node->ready) : std::nullopt);
}

Task<> NetworkController::run() {
  for (;;) {
    co_await work_.wait();
    if (network::Inputs untracked; !nodes_.synced() || !model_.engine.synced(untracked)) continue;
    model_.engine.run(network::Phase::translate);
    demanded_watches_.follow();
  }
}

}  // namespace ovenbird::cluster
