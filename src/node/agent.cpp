#include <malloc.h>

#include "base/health.hpp"
#include "base/process.hpp"
#include "host/monitor.hpp"
#include "host/uplink_record.hpp"
#include "network/model/ovn_tables.hpp"
#include "node/cni/handler.hpp"
#include "node/cni/install.hpp"
#include "node/cni/server.hpp"
#include "node/dns/domain_names.hpp"
#include "node/flows/flow_server.hpp"
#include "node/host/gateway.hpp"
#include "node/host/host_audit.hpp"
#include "node/host/run_lock.hpp"
#include "node/workarounds/affinity_flows.hpp"
#include "node/workarounds/connection_limiter.hpp"
#include "node/workarounds/flow_loss_detector.hpp"

namespace ovenbird::node {
namespace {

class Agent {
 public:
  Agent(Loop& loop, const Options& options, const ResolvedConfig& resolved)
      : loop_(loop),
        options_(options),
        fallback_(resolved.fallback),
        metrics_(options.metrics_address ? std::make_unique<HttpServer>(
                                               loop, *options.metrics_address,
                                               [this](std::string_view path) { return serve_metrics(path); })
                                         : nullptr),
        reconciler_(loop, options, resolved),
        health_checks_(loop, options.healthz_address, [this] { return health(); }),
        host_(context_, health_checks_),
        affinity_(loop, options.bridge_socket("br-int")),
        flow_loss_(loop, options.ovs_run_dir),
        connection_limiter_(context_),
        domain_names_(context_),
        handler_(context_, host_, domain_names_, [this] { return not_ready(); }),
        server_(loop, options.cni_socket(), handler_),
        inquiries_(context_, host_, domain_names_.resolver(), [this] { return describe(); }),
        flows_(context_),
        audit_(context_, inquiries_) {
    install_cni_plugin(options);
    host::monitor(loop, [this](const host::LinkEvent& event) {
      if (!event.name.starts_with(cni::kVethPrefix)) {
        host_.on_host_change();
      } else if (event.removed) {
        handler_.remove_vanished(event.name);
      }
    });
    host::monitor_nftables(loop, [this](bool is_foreign) {
      host_.on_nftables_change();
      if (is_foreign) audit_.on_foreign_rules();
    });
    loop.spawn(announce());
    loop.spawn(tidy());
  }

 private:
  std::string not_ready() const {
    if (std::string reason = reconciler_.not_ready(); !reason.empty()) return reason;
    if (!host_.not_ready().empty()) return host_.not_ready();
    // OVN has caught up with the zone once it has bound a port of it.
    if (announced_ || network::is_installed(reconciler_.vswitch().replica().find(network::ovs::kInterface,
                                                                                 network::kManagementPort))) {
      return {};
    }
    return "ovn-controller has not bound the management port yet";
  }

  HttpReply serve_metrics(std::string_view path) {
    if (path == "/pod-watches")
      return {.body = json::serialize(reconciler_.pod_watches().describe()),
              .content_type = "application/json"};
    reconciler_.update_gauges();
    Gauge("ovenbird_host_pending", "1 while the host's rules lack a change.", {})
        .set(host_.reached(reconciler_.zone().host.revision) ? 0 : 1);
    return health_handler([this] {
      const std::string reason = not_ready();
      return reason.empty() ? reconciler_.policy_watch_error() : reason;
    })(path);
  }

  HealthChecks::NodeState health() {
    const network::Node* self = reconciler_.zone().nodes.peek({.name = options_.config.name});
    return {not_ready().empty(), self == nullptr || !self->is_leaving};
  }

  json::object describe() {
    const network::NodeConfig& config = reconciler_.zone().config;
    const std::string reason = not_ready();
    const std::string lag = reconciler_.lag();
    // Enough to show that there is something to look into.
    constexpr std::ptrdiff_t kMostIgnored = 100;
    json::array ignored;
    for (const auto& [object, names] : reconciler_.zone().ignored() | std::views::take(kMostIgnored)) {
      ignored.push_back({{"kind", object.first},
                         {"namespace", object.second.name_space.str()},
                         {"name", object.second.name},
                         {"settings", names.str()}});
    }
    return {{"version", version()},
            {"ignored", std::move(ignored)},
            {"mode", network::mode_name(config.gateway_mode)},
            {"fallback", fallback_},
            {"datapath", config.datapath == network::Datapath::kernel ? "kernel" : "userspace"},
            {"pods", std::ranges::count_if(reconciler_.zone().sandboxes.peek() | std::views::keys,
                                           &network::Attachment::is_primary)},
            {"sync", !reason.empty() ? "not ready"
                     : lag.empty()   ? "synced"
                                     : "behind"},
            {"problem", reason.empty() ? lag : reason}};
  }

  Task<> announce() {
    for (;;) {
      const bool ready =
          co_await reconciler_.progress().until([this] { return not_ready().empty(); }, after(15s));
      if (ready) break;
      log::warning("not ready: {}", not_ready());
    }
    announced_ = true;
    mark_ready(options_);
    install_cni_config(options_);
    log::info("ready for pods in {}", join(reconciler_.zone().node()->allocation.subnets, " and "));
  }

  Task<> tidy() {
    for (;;) {
      co_await loop_.sleep(60s);
      // The kernel drops link events when they come faster than we read.
      handler_.remove_vanished();
      if (not_ready().empty()) mark_ready(options_);
      malloc_trim(0);
    }
  }

  Loop& loop_;
  const Options& options_;
  std::string fallback_;
  std::unique_ptr<HttpServer> metrics_;
  Reconciler reconciler_;
  const AgentContext context_{loop_, options_, reconciler_};
  HealthChecks health_checks_;
  HostController host_;
  AffinityFlows affinity_;
  FlowLossDetector flow_loss_;
  ConnectionLimiter connection_limiter_;
  DomainNames domain_names_;
  CniHandler handler_;
  CniServer server_;
  InquiryServer inquiries_;
  FlowServer flows_;
  HostAudit audit_;
  bool announced_ = false;
};

void run_until_stale(const Options& options) {
  // The lock is taken before the preflight checks only if a saved uplink has to be restored.
  Fd lock = host::has_uplink_record(options.uplink_record()) ? lock_run_dir(options.run_dir) : Fd();
  if (host::Routing routing; lock) host::restore_uplink(routing, options.uplink_record());
  const ResolvedConfig resolved = preflight(options);
  if (!lock) lock = lock_run_dir(options.run_dir);
  undo_earlier_config(options, resolved);

  Loop loop;
  loop.on_termination([&loop] { loop.stop(); });
  Agent agent(loop, options, resolved);
  log::info("node {} starts on the uplink {}, with tunnels from {}, in {} mode with the MTU {}",
            resolved.config.name, resolved.uplink.name, resolved.config.encap_ip,
            network::mode_name(resolved.config.gateway_mode), resolved.config.mtu);
  loop.run();
  abandon_takeover(options, resolved.uplink);
}

}  // namespace

void run(const Options& options) {
  // Large buffers go back to the kernel when they are freed, and the pool's threads reuse what the loop
  // frees.
  mallopt(M_MMAP_THRESHOLD, 256 * 1024);
  mallopt(M_ARENA_MAX, 1);
  // It restarts in the same process, since the kubelet might back off for minutes.
  for (;;) {
    try {
      run_until_stale(options);
      return;
    } catch (const StaleConfig& change) {
      log::warning("starting over: {}", change.what());
    }
  }
}

}  // namespace ovenbird::node
