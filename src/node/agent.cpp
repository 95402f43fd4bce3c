#include <malloc.h>

#include <filesystem>

#include "base/process.hpp"
#include "host/affinity_flows.hpp"
#include "host/flush_alarm.hpp"
#include "host/monitor.hpp"
#include "host/uplink_record.hpp"
#include "network/tables.hpp"
#include "node/attachments.hpp"
#include "node/cni_install.hpp"
#include "node/cni_server.hpp"
#include "node/connection_limiter.hpp"
#include "node/gateway.hpp"
#include "node/host_audit.hpp"
#include "node/run_lock.hpp"

namespace ovenbird::node {
namespace {

class Agent {
 public:
  Agent(Loop& loop, const Options& options, const Setting& setting)
      : loop_(loop),
        options_(options),
        fallback_(setting.fallback),
        metrics_(options.metrics_address ? std::make_unique<HttpServer>(
                                               loop, *options.metrics_address,
                                               [this](std::string_view path) { return serve_metrics(path); })
                                         : nullptr),
        reconciler_(loop, options, setting),
        health_checks_(loop, options.healthz_address, [this] { return health(); }),
        host_(loop, options, reconciler_, health_checks_),
        affinity_(loop, options.bridge_socket("br-int")),
        flush_alarm_(loop, options.ovs_run_dir),
        connection_limiter_(loop, options, reconciler_),
        attachments_(loop, options, reconciler_, host_, [this] { return not_ready(); }),
        server_(loop, options.cni_socket(), attachments_),
        answerer_(loop, options, reconciler_, [this] { return describe(); }),
        audit_(loop, options, reconciler_, answerer_) {
    install_cni_plugin(options);
    host::monitor(loop, [this](const host::LinkEvent& event) {
      if (!event.name.starts_with(cni::kVethPrefix)) {
        host_.on_host_change();
      } else if (event.removed) {
        attachments_.forget_vanished(event.name);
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
    if (std::string reason = reconciler_.trouble(); !reason.empty()) return reason;
    if (!host_.trouble().empty()) return host_.trouble();
    // OVN has caught up with the zone once it has bound a port of it.
    if (announced_ || network::is_installed(reconciler_.vswitch().replica().find(network::ovs::kInterface,
                                                                                 network::kManagementPort))) {
      return {};
    }
    return "ovn-controller has not bound the management port yet";
  }

  HttpReply serve_metrics(std::string_view path) {
    reconciler_.report_positions();
    Gauge("ovenbird_host_pending", "1 while the host's rules lack a change.", {})
        .set(host_.reached(reconciler_.zone().host_revision()) ? 0 : 1);
    return health_handler([this] {
      const std::string reason = not_ready();
      return reason.empty() ? reconciler_.guards_trouble() : reason;
    })(path);
  }

  HealthChecks::NodeState health() {
    const network::Node* self = reconciler_.zone().nodes.find({.name = options_.network.name});
    return {not_ready().empty(), self == nullptr || !self->is_leaving};
  }

  json::object describe() {
    const network::NodeConfig& config = reconciler_.zone().config();
    const std::string trouble = not_ready();
    const std::string lag = reconciler_.lag();
    return {{"version", version()},
            {"mode", network::mode_name(config.gateway_mode)},
            {"fallback", fallback_},
            {"datapath", config.datapath == network::Datapath::kernel ? "kernel" : "userspace"},
            {"pods", reconciler_.zone().addresses().sandboxes().size()},
            {"sync", !trouble.empty() ? "not ready"
                     : lag.empty()    ? "synced"
                                      : "behind"},
            {"problem", trouble.empty() ? lag : trouble}};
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
    log::info("ready for pods in {}", join(reconciler_.zone().site()->allocation.subnets, " and "));
  }

  Task<> tidy() {
    for (;;) {
      co_await loop_.sleep(60s);
      // The kernel drops link events when they come faster than we read.
      attachments_.forget_vanished();
      if (not_ready().empty()) mark_ready(options_);
      malloc_trim(0);
    }
  }

  Loop& loop_;
  const Options& options_;
  std::string fallback_;
  std::unique_ptr<HttpServer> metrics_;
  Reconciler reconciler_;
  HealthChecks health_checks_;
  HostKeeper host_;
  host::AffinityFlows affinity_;
  host::FlushAlarm flush_alarm_;
  ConnectionLimiter connection_limiter_;
  Attachments attachments_;
  CniServer server_;
  Answerer answerer_;
  HostAudit audit_;
  bool announced_ = false;
};

void run_with_setting(const Options& options) {
  // The lock comes ahead of the checks only where there is something to put back.
  Fd lock = host::has_uplink_record(options.uplink_record()) ? lock_run_dir(options.run_dir) : Fd();
  if (host::Routing routing; lock) host::restore_uplink(routing, options.uplink_record());
  const Setting setting = preflight(options);
  if (!lock) lock = lock_run_dir(options.run_dir);
  leave_earlier_setting(options, setting);

  Loop loop;
  loop.on_termination([&loop] { loop.stop(); });
  Agent agent(loop, options, setting);
  log::info("node {} starts on the uplink {}, with tunnels from {}, in {} mode with the MTU {}",
            setting.config.name, setting.uplink.name, setting.config.encap_ip,
            network::mode_name(setting.config.gateway_mode), setting.config.mtu);
  loop.run();
  abandon_takeover(options, setting.uplink);
}

}  // namespace

void run(const Options& options) {
  // Large buffers go back to the kernel when they are freed, and the pool's threads reuse what the loop
  // frees.
  mallopt(M_MMAP_THRESHOLD, 256 * 1024);
  mallopt(M_ARENA_MAX, 1);
  // It does not end and leave this to the kubelet, which may wait for minutes.
  for (;;) {
    try {
      run_with_setting(options);
      return;
    } catch (const StaleSetting& change) {
      log::warning("starting over: {}", change.what());
    }
  }
}

}  // namespace ovenbird::node
