#include "cluster/node_controller.hpp"

#include "base/timestamp.hpp"

namespace ovenbird::cluster {
namespace {

constexpr kube::Resource kOwnDeployments{"apps/v1", "deployments", "Deployment"};
constexpr std::int64_t kUsualReplicas = 2;
// Nothing tells of a change to the Deployment.
constexpr auto kScaleInterval = 1min;

}  // namespace

NodeController::NodeController(kube::Client& client, const kube::Store<network::Node>& nodes,
                               kube::Key deployment)
    : client_(client), nodes_(nodes), deployment_(std::move(deployment)), work_(client.loop()) {
  client.loop().spawn(run());
}

Task<> NodeController::run() {
  Backoff backoff(500ms, 30s);
  Deadline again = kNever;
  for (;;) {
    const bool has_news = co_await work_.wait(std::exchange(again, after(kScaleInterval)));
    if (!has_news) replicas_ = 0;
    if (!nodes_.synced()) continue;
    std::vector<kube::Reference> marked;
    for (const auto& [key, node] : nodes_.all()) {
      if (node.network_unavailable && node.ready && node.allocation.id != 0 && !node.chassis.empty())
        marked.push_back(node.reference());
    }
    try {
      for (const kube::Reference& node : marked) co_await clear_condition(node);
      co_await scale();
      last_error_.clear();
      backoff.reset();
    } catch (const Error& error) {
      last_error_.report(error.what());
      again = after(backoff.next());
    }
  }
}

Task<> NodeController::clear_condition(kube::Reference node) {
  const std::string now = format_timestamp(std::chrono::system_clock::now());
  const json::object condition{
      {"type", "NetworkUnavailable"}, {"status", "False"},
      {"reason", "OvenbirdIsUp"},     {"message", "Ovenbird's agent is ready on this node"},
      {"lastHeartbeatTime", now},     {"lastTransitionTime", now}};
  json::object patch;
  patch["metadata"] = {{"uid", node.uid}};
  patch["status"] = {{"conditions", json::array(1, condition)}};
  // This kind of patch leaves the other conditions as they are.
  const kube::Request request{"PATCH", kube::kNodes.path({}, node.key.name) + "/status",
                              json::serialize(patch), "application/strategic-merge-patch+json"};
  co_await client_.send(request);
}

// Each replica holds a port on its host, so a second one on a single node would stay Pending.
Task<> NodeController::scale() {
  const auto wanted = std::clamp<std::int64_t>(std::ssize(nodes_.all()), 1, kUsualReplicas);
  if (deployment_.name.empty() || wanted == replicas_) co_return;
  const std::string path = kOwnDeployments.path(deployment_.name_space.str(), deployment_.name) + "/scale";
  const json::object present = co_await client_.get(path);
  const json::object patch{{"spec", json::object{{"replicas", wanted}}}};
  if (find_integer(present, {"spec", "replicas"}) != wanted) co_await client_.merge_patch(path, patch);
  replicas_ = wanted;
}

}  // namespace ovenbird::cluster
