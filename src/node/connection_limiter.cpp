#include "node/connection_limiter.hpp"

#include "host/conntrack.hpp"
#include "host/control_socket.hpp"
#include "network/pods.hpp"
#include "network/tables.hpp"

namespace ovenbird::node {
namespace {

constexpr auto kCountInterval = 200ms;

}  // namespace

ConnectionLimiter::ConnectionLimiter(Loop& loop, const Options& options, Reconciler& reconciler)
    : loop_(loop), options_(options), reconciler_(reconciler), zone_(reconciler.zone()) {
  if (zone_.config().datapath == network::Datapath::userspace && zone_.config().pod_connection_limit > 0)
    loop.spawn(run());
}

Task<> ConnectionLimiter::run() {
  for (;;) {
    const auto connection = std::make_shared<ovsdb::Connection>(loop_, 30s, [](std::string_view) {}, [] {});
    try {
      co_await keep_reading(*connection);
    } catch (const Error& error) {
      connection->close(error.what());
      log::debug("counting connections: {}", error.what());
    }
    co_await loop_.sleep(1s);
  }
}

Task<> ConnectionLimiter::keep_reading(ovsdb::Connection& connection) {
  const ovsdb::Remote socket = host::control_socket(options_.ovs_run_dir, "ovs-vswitchd");
  co_await connection.open(socket);
  for (;;) {
    co_await connection.call("dpctl/ct-get-limits", R"(["netdev@ovs-netdev"])",
                             [this](std::string_view listing) { judge(listing); });
    co_await loop_.sleep(kCountInterval);
  }
}

void ConnectionLimiter::judge(std::string_view listing) {
  const int limit = zone_.config().pod_connection_limit;
  auto crowded = host::read_zone_counts(listing);
  std::erase_if(crowded, [&](const auto& zone) { return zone.second < limit - limit / 10; });
  const ovsdb::Row* bridge = reconciler_.vswitch().replica().find(network::ovs::kBridge, "br-int");
  if (bridge == nullptr || (crowded.empty() && full_.empty())) return;
  std::set<kube::Key> full;
  for (const auto& [key, sandbox] : zone_.addresses().sandboxes()) {
    const std::int64_t* count =
        lookup(crowded, (*bridge)["external_ids"].text_at("ct-zone-" + network::pod_port_name(key)));
    if (count != nullptr && (*count >= limit || full_.contains(key))) full.insert(key);
  }
  full_ = full;
  zone_.set_pods_at_connection_limit(std::move(full));
}

}  // namespace ovenbird::node
