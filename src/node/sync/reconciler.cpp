#include "node/sync/reconciler.hpp"

#include "network/model/ovn_tables.hpp"
#include "network/services/services.hpp"

namespace ovenbird::node {
namespace {

constexpr int kWritesAtOnce = 2;

}  // namespace

Reconciler::Reconciler(Loop& loop, const Options& options, const ResolvedConfig& resolved)
    : client_(loop, resolved.kube),
      events_(client_, "ovenbird-node", resolved.config.name),
      writer_(client_, {"writing to the API server", kWritesAtOnce}),
      dirty_(loop),
      progress_(loop),
      zone_(resolved.config, resolved.uplink, sinks()),
      northbound_(loop, network::nb::kSchema, ovsdb::parse_remote(options.northbound), northbound_options()),
      southbound_(loop, network::sb::kSchema, ovsdb::parse_remote(resolved.config.southbound),
                  database_options("Southbound", {})),
      vswitch_(loop, network::ovs::kSchema, options.ovs_run_dir + "/db.sock",
               database_options("Open vSwitch", [this] { read_vswitch(); })),
      flusher_(loop, options.bridge_socket(resolved.uplink.bridge), northbound_, barrier_, progress_),
      pod_watches_(client_, zone_, watch_options({.resource = &kube::kPods}), [this] { dirty_.pull(); }) {
  for (const network::WatchSpec& spec : zone_.engine.watches) watches_.emplace_back(*this, spec);
  zone_.pods.observe([this](const kube::Key& pod, const network::Pod* before, const network::Pod* after) {
    if (before != nullptr && after != nullptr && before->uid == after->uid) return;
    arrivals_.erase(pod);
    if (after == nullptr) return;
    arrivals_.emplace(pod, Clock::now());
    for (FeatureWatch& each : watches_) {
      if (each.spec.restricts_pods) each.watch.ask_again_if_absent();
    }
  });
  loop.spawn(run());
}

Reconciler::FeatureWatch::FeatureWatch(Reconciler& owner, const network::WatchSpec& its_spec)
    : spec(its_spec), watch(owner.client_, *spec.resource, *spec.sink, owner.watch_options(spec)) {}

network::Model::Sinks Reconciler::sinks() {
  return {.on_dirty =
              [this] {
                pending_writes_.on_event();
                dirty_.pull();
              },
          .northbound = [this](ovsdb::Rows rows) { cold_fill_.set(std::move(rows)); },
          .southbound = [this](ovsdb::Rows rows) { southbound_.set(std::move(rows)); },
          .vswitch = [this](ovsdb::Rows rows) { vswitch_.set(std::move(rows)); },
          .annotate = std::bind_front(&kube::Writer::annotate, &writer_),
          .warn = std::bind_front(&kube::EventRecorder::warn, &events_),
          .flush_conntrack = [this](const host::FlowPattern& pattern) { flusher_.flush(pattern); },
          .write = std::bind_front(&kube::Writer::set, &writer_)};
}

ovsdb::Database::Options Reconciler::database_options(std::string_view database,
                                                      std::function<void()> on_change) {
  return {.on_change = std::move(on_change),
          .on_commit =
              [this] {
                pending_writes_.on_commit();
                progress_.notify();
              },
          .on_refusal = std::bind_front(&Reconciler::report_refusal, this, database)};
}

ovsdb::Database::Options Reconciler::northbound_options() {
  ovsdb::Database::Options options = database_options("Northbound", [this] { read_northbound(); });
  options.on_refusals_change = [this] {
    std::set<std::string> owners;
    for (const auto& [owner, reason] : northbound_.refusals()) owners.insert(owner.str());
    zone_.refused_owners.set(std::move(owners));
    compile();
  };
  options.rank = network::Zone::rank_of;
  options.holds_removals = [](const std::string& owner) {
    return owner.starts_with(network::kRefusedOwner.prefix);
  };
  options.on_reset = [this](const std::string& cause) {
    warn_on_node("DatabaseReset", "the Northbound database could not be read, and is filled anew: " + cause);
  };
  return options;
}

kube::WatchOptions Reconciler::watch_options(const network::WatchSpec& spec) {
  const kube::Resource& kind = *spec.resource;
  kube::WatchOptions options{.label_selector = spec.label_selector,
                             .field_selector = spec.field_selector,
                             .absence_interval = spec.absence_interval,
                             .starts_from_cache = true};
  options.on_unreadable = [this, &kind](const kube::Head& head, std::string_view cause) {
    const std::string message = fmt::format("this version cannot be read, and is passed over: {}", cause);
    if (zone_.is_reporter()) return events_.warn({&kind, head.key, head.uid}, "Unreadable", message);
    log::warning("{} {}: {}", kind.kind, head.key.str(), message);
  };
  return options;
}

void Reconciler::read_northbound() {
  barrier_.follow();
  if (!cold_fill_.is_done()) dirty_.pull();
  if (!northbound_.connected() || std::exchange(has_read_northbound_, true)) return;
  zone_.feature<network::Services>().set_earlier_udp_paths(network::UdpPaths::read(northbound_.replica()));
  on_first_northbound(northbound_.replica());
  // Or the first commit would remove what has just been adopted.
  compile();
}

// Compiles at once, so that the next commit does not hang rows on a bridge that has been replaced.
void Reconciler::read_vswitch() {
  auto state = network::OvsState::read(vswitch_.replica(), zone_.config, zone_.uplink.peek());
  if (state) zone_.ovs.set(std::move(state));
  compile();
}

void Reconciler::report_refusal(std::string_view database, const std::string& owner,
                                const std::string& reason) {
  warn_on_node("RowsRefused", fmt::format("the {} database refuses {}: {}", database,
                                          owner.empty() ? "a removal" : "the rows of " + owner, reason));
}

void Reconciler::warn_on_node(std::string_view reason, std::string_view message) {
  const network::Node* self = zone_.nodes.peek(zone_.node_key());
  events_.warn({&kube::kNodes, zone_.node_key(), self != nullptr ? self->uid : ""}, reason, message);
}

void Reconciler::compile() {
  zone_.compile();
  pod_watches_.follow();
  demanded_watches_.follow();
  northbound_.hold(zone_.is_starting() || pod_watches_.is_listing());
  if (zone_.node() != nullptr) {
    if (northbound_.connected()) cold_fill_.advance();
    if (cold_fill_.is_done()) northbound_.allow_pruning();
    southbound_.allow_pruning();
    if (!defers_ovs_pruning_) vswitch_.allow_pruning();
  }
  pending_writes_.on_compiled();
  progress_.notify();
}

void Reconciler::update_gauges() const {
  if (const network::LocalNode* node = zone_.node()) {
    for (const Subnet& subnet : node->allocation.subnets) {
      Gauge("ovenbird_free_addresses", "Of the node's subnet.", {{"family", family_name(subnet.family())}})
          .set(zone_.ipam.free_in(subnet));
    }
  }
  const auto report = [](std::string_view watch, std::int64_t position) {
    Gauge("ovenbird_watch_resource_version", "How far the agent has read.", {{"watch", std::string(watch)}})
        .set(position);
  };
  for (const FeatureWatch& each : watches_)
    report(each.spec.name, parse_integer(each.watch.position(), 0, INT64_MAX).value_or(0));
  report("remote-pods", pod_watches_.position());
}

std::string Reconciler::watch_error(bool only_policies) const {
  for (const FeatureWatch& each : watches_) {
    if (!each.watch.last_error().empty() && (each.spec.restricts_pods || !only_policies))
      return &each == &watches_.front() ? each.watch.last_error() : each.watch.lag();
  }
  if (only_policies) return {};
  const std::string cause = pod_watches_.last_error();
  return cause.empty() ? demanded_watches_.last_error() : cause;
}

Task<> Reconciler::run() {
  for (;;) {
    co_await dirty_.wait();
    compile();
  }
}

std::string Reconciler::not_ready() const {
  for (const ovsdb::Database* database : {&vswitch_, &northbound_, &southbound_}) {
    if (!database->connected()) return database->last_error();
  }
  if (zone_.node() != nullptr && !cold_fill_.is_done())
    return "OVN has not installed the Services yet; see that ovn-northd and ovn-controller run";
  if (zone_.node() != nullptr)
    return defers_ovs_pruning_ ? "ovn-controller has not caught up with the pods that have gone" : "";
  const std::string cause = watch_error(false);
  return zone_.waiting_for() + (cause.empty() ? "" : ": " + cause);
}

std::string Reconciler::lag() const {
  if (std::string cause = watch_error(false); !cause.empty()) return cause;
  for (const ovsdb::Database* database : {&vswitch_, &northbound_, &southbound_}) {
    if (!database->refusals().empty())
      return fmt::format("the rows of {} are refused: {}", database->refusals().begin()->first.str(),
                         database->refusals().begin()->second);
  }
  return pending_writes_.is_late() ? "a database is slow to commit" : "";
}

// During an outage of the whole API server, a pod that was seen while the policy watches were still current
// may start.
std::string Reconciler::policy_watch_lag(const kube::Key& pod) const {
  const Deadline* arrival = lookup(arrivals_, pod);
  const bool is_away = !pod_watch().lag().empty();
  for (const auto& [spec, watch] : watches_) {
    if (!spec.restricts_pods) continue;
    if (is_away && arrival != nullptr && *arrival < watch.current_until()) continue;
    if (std::string cause = watch.lag(); !cause.empty()) return cause;
    if (watch.is_absent() && arrival != nullptr && *arrival > watch.current_until())
      return fmt::format("the API server has not said whether it has the kind {} by now",
                         spec.resource->kind);
  }
  const std::string cause = pod_watches_.lag(arrival != nullptr ? *arrival : kNever);
  return !cause.empty() && zone_.requirements(pod).is_restricted ? cause : "";
}

std::string Reconciler::policy_watch_error() const {
  return pod_watch().lag().empty() ? watch_error(true) : "";
}

}  // namespace ovenbird::node
