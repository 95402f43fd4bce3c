#include <malloc.h>

#include "base/process.hpp"
#include "host/affinity_flows.hpp"
#include "host/flush_alarm.hpp"
#include "host/monitor.hpp"
#include "network/tables.hpp"
#include "node/answerer.hpp"
#include "node/attachments.hpp"
#include "node/cni_install.hpp"
#include "node/cni_server.hpp"
#include "node/run_lock.hpp"

namespace ovenbird::node {
namespace {

class Agent {
 public:
  Agent(Loop& loop, const Options& options, const Setting& setting)
      : loop_(loop),
        options_(options),
        lock_(lock_run_dir(options.run_dir)),
        metrics_(options.metrics_address
                     ? std::make_unique<HttpServer>(loop, *options.metrics_address,
                                                    health_handler([this] { return not_ready(); }))
                     : nullptr),
        reconciler_(loop, options, setting),
        host_(loop, options, reconciler_),
        affinity_(loop, options.bridge_socket("br-int")),
        flush_alarm_(loop, options.ovs_run_dir),
        attachments_(loop, options, reconciler_, host_, [this] { return not_ready(); }),
        server_(loop, options.cni_socket(), attachments_),
        answerer_(loop, options, reconciler_, [this] { return describe(); }) {
    install_cni_plugin(options);
    host::monitor(loop, [this](const host::LinkEvent& event) {
      if (!event.name.starts_with(cni::kVethPrefix)) {
        host_.on_host_change();
      } else if (event.removed) {
        attachments_.forget_vanished(event.name);
      }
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

  json::object describe() {
    const network::NodeConfig& config = options_.network;
    const std::string trouble = not_ready();
    const std::string lag = reconciler_.lag();
    return {{"version", version()},
            {"mode", config.gateway_mode == network::GatewayMode::shared ? "shared" : "local"},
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
    install_cni_config(options_);
    log::info("ready for pods in {}", join(reconciler_.zone().site()->allocation.subnets, " and "));
  }

  Task<> tidy() {
    for (;;) {
      co_await loop_.sleep(60s);
      // The kernel drops link events when they come faster than we read.
      attachments_.forget_vanished();
      malloc_trim(0);
    }
  }

  Loop& loop_;
  const Options& options_;
  Fd lock_;
  std::unique_ptr<HttpServer> metrics_;
  Reconciler reconciler_;
  HostKeeper host_;
  host::AffinityFlows affinity_;
  host::FlushAlarm flush_alarm_;
  Attachments attachments_;
  CniServer server_;
  Answerer answerer_;
  bool announced_ = false;
};

}  // namespace

void run(const Options& options) {
  // Large buffers go back to the kernel when they are freed, and the pool's threads reuse what the loop
  // frees.
  mallopt(M_MMAP_THRESHOLD, 256 * 1024);
  mallopt(M_ARENA_MAX, 1);
  const Setting setting = preflight(options);
  Loop loop;
  loop.on_termination([&loop] { loop.stop(); });
  Agent agent(loop, options, setting);
  log::info("node {} starts on the uplink {}, with tunnels from {}", setting.config.name, setting.uplink.name,
            setting.config.encap_ip);
  loop.run();
}

}  // namespace ovenbird::node
