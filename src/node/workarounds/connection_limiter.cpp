#include "node/workarounds/connection_limiter.hpp"

#include "host/conntrack.hpp"
#include "host/control_socket.hpp"
#include "network/model/ovn_tables.hpp"
#include "network/pods/pod_ports.hpp"

namespace ovenbird::node {
namespace {

constexpr auto kCountInterval = 200ms;

}  // namespace

ConnectionLimiter::ConnectionLimiter(const AgentContext& context) : AgentContext(context) {
  if (zone_.config.datapath == network::Datapath::userspace && zone_.config.pod_connection_limit > 0)
    loop_.spawn(run());
}

Task<> ConnectionLimiter::run() {
  for (;;) {
    const auto connection = std::make_shared<ovsdb::Connection>(loop_, 30s);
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
                             [this](std::string_view listing) { apply_counts(listing); });
    co_await loop_.sleep(kCountInterval);
  }
}

void ConnectionLimiter::apply_counts(std::string_view listing) {
  const int limit = zone_.config.pod_connection_limit;
  auto crowded = host::read_zone_counts(listing);
  std::erase_if(crowded, [&](const auto& zone) { return zone.second < limit - limit / 10; });
  auto& limited = zone_.feature<network::PodPorts>().at_connection_limit;
  const ovsdb::Row* bridge = reconciler_.vswitch().replica().find(network::ovs::kBridge, "br-int");
  if (bridge == nullptr || (crowded.empty() && limited.peek().empty())) return;

  std::map<network::Attachment, bool> changes = limited.peek();
  for (auto& [attachment, is_full] : changes) is_full = false;
  for (const auto& [attachment, sandbox] : zone_.sandboxes.peek()) {
    if (!attachment.is_primary()) continue;
    const std::int64_t* count =
        lookup(crowded, (*bridge)["external_ids"].text_at("ct-zone-" + attachment.port_name()));
    if (count != nullptr && (*count >= limit || changes.contains(attachment))) changes[attachment] = true;
  }
  for (const auto& [attachment, is_full] : changes)
    limited.set(attachment, is_full ? std::optional(true) : std::nullopt);
}

}  // namespace ovenbird::node
