#include "node/reconciler.hpp"

#include "network/service_ranges.hpp"
#include "network/tables.hpp"

namespace ovenbird::node {
namespace {

constexpr std::array kGuardWatchNames = {"namespaces", "networkpolicies", "egressips"};
constexpr std::array kOtherWatchNames = {"nodes", "remote-pods", "services", "endpointslices",
                                         "servicecidrs"};

std::string pods_elsewhere(const std::string& node) {
  return "spec.nodeName!=,spec.hostNetwork=false,status.phase!=Succeeded,status.phase!=Failed,spec.nodeName!=" +
         node;
}

constexpr auto kServiceCidrAbsenceInterval = 10min;

std::string first_trouble(std::span<const kube::Watch> watches) {
  for (const kube::Watch& watch : watches) {
    if (!watch.trouble().empty()) return watch.lag();
  }
  return {};
}

}  // namespace

Reconciler::Reconciler(Loop& loop, const Options& options, const Setting& setting)
    : client_(loop, setting.kube),
      events_(client_, "ovenbird-node", setting.config.name),
      annotator_(client_),
      dirty_(loop),
      progress_(loop),
      zone_(setting.config, setting.uplink, outputs()),
      northbound_(loop, network::nb::kSchema, ovsdb::parse_remote(options.northbound), northbound_options()),
      southbound_(loop, network::sb::kSchema, ovsdb::parse_remote(setting.config.southbound),
                  database_options("Southbound", {})),
      vswitch_(loop, network::ovs::kSchema, options.ovs_run_dir + "/db.sock",
               database_options("Open vSwitch", [this] { read_vswitch(); })),
      flusher_(loop, options.bridge_socket(setting.uplink.bridge), northbound_, barrier_, progress_),
      pod_watch_(client_, kube::kPods, zone_.pods,
                 watch_options(kube::kPods, {.field_selector = "spec.nodeName=" + setting.config.name})),
      guard_watches_{{
          {client_, kube::kNamespaces, zone_.guards().namespaces, watch_options(kube::kNamespaces)},
          {client_, kube::kNetworkPolicies, zone_.guards().policies, watch_options(kube::kNetworkPolicies)},
          {client_, network::kEgressIps, zone_.guards().egress_ips,
           watch_options(network::kEgressIps, {.absence_interval = network::kEgressIpAbsenceInterval})},
      }},
      other_watches_{{
          {client_, kube::kNodes, zone_.nodes, watch_options(kube::kNodes)},
          {client_, kube::kPods, zone_.guards().remote_pods,
           watch_options(kube::kPods, {.field_selector = pods_elsewhere(setting.config.name)})},
          {client_, kube::kServices, zone_.services,
           watch_options(kube::kServices, {.label_selector = "!service.kubernetes.io/service-proxy-name"})},
          {client_, kube::kEndpointSlices, zone_.slices,
           watch_options(kube::kEndpointSlices, {.label_selector = "!service.kubernetes.io/headless"})},
          {client_, network::kServiceCidrs, zone_.service_cidrs,
           watch_options(network::kServiceCidrs, {.absence_interval = kServiceCidrAbsenceInterval})},
      }} {
  loop.spawn(run());
}

network::Zone::Outputs Reconciler::outputs() {
  return {.on_dirty =
              [this] {
                backlog_.on_event();
                dirty_.pull();
              },
          .on_pod =
              [this](const kube::Key& pod, bool exists) {
                arrivals_.erase(pod);
                if (!exists) return;
                arrivals_.emplace(pod, Clock::now());
                for (kube::Watch& watch : guard_watches_) watch.ask_again_if_absent();
              },
          .northbound = [this](ovsdb::Rows rows) { northbound_.set(std::move(rows)); },
          .southbound = [this](ovsdb::Rows rows) { southbound_.set(std::move(rows)); },
          .vswitch = [this](ovsdb::Rows rows) { vswitch_.set(std::move(rows)); },
          .annotate = [this](const auto& object,
                             const auto& annotations) { annotator_.set(object, annotations); },
          .warn = [this](const auto& object, auto reason,
                         auto message) { events_.warn(object, reason, message); },
          .forget = [this](const host::FlowPattern& pattern) { flusher_.flush(pattern); }};
}

ovsdb::Database::Options Reconciler::database_options(std::string_view database,
                                                      std::function<void()> on_change) {
  return {.on_change = std::move(on_change),
          .on_commit =
              [this] {
                backlog_.on_commit();
                progress_.notify();
              },
          .on_refusal = [this, database](const auto& owner,
                                         const auto& reason) { report_refusal(database, owner, reason); }};
}

ovsdb::Database::Options Reconciler::northbound_options() {
  ovsdb::Database::Options options = database_options("Northbound", [this] { read_northbound(); });
  options.on_refusals_change = [this] {
    std::set<std::string> owners;
    for (const auto& [owner, reason] : northbound_.refusals()) owners.insert(owner.str());
    zone_.guards().set_refused(std::move(owners));
    compile();
  };
  options.rank = network::Zone::rank_of;
  options.holds_removals = network::Guards::stands_in_for_refused;
  options.on_reset = [this](const std::string& cause) {
    warn_on_node("DatabaseReset", "the Northbound database could not be read, and is filled anew: " + cause);
  };
  return options;
}

kube::WatchOptions Reconciler::watch_options(const kube::Resource& kind, kube::WatchOptions options) {
  options.starts_from_cache = true;
  options.on_unreadable = [this, &kind](const kube::Head& head, std::string_view cause) {
    const std::string message = fmt::format("this version cannot be read, and is passed over: {}", cause);
    if (zone_.is_reporter()) return events_.warn({&kind, head.key, head.uid}, "Unreadable", message);
    log::warning("{} {}: {}", kind.kind, head.key.str(), message);
  };
  return options;
}

void Reconciler::read_northbound() {
  barrier_.follow();
  if (northbound_.connected() && !std::exchange(has_read_northbound_, true))
    zone_.set_earlier_udp_paths(network::UdpPaths::read(northbound_.replica()));
}

// Compiles at once, so that the next commit does not hang rows on a bridge that has been replaced.
void Reconciler::read_vswitch() {
  if (auto facts = network::VSwitchFacts::read(vswitch_.replica(), zone_.config(), zone_.uplink())) {
    zone_.set_vswitch(std::move(*facts));
  }
  compile();
}

void Reconciler::report_refusal(std::string_view database, const std::string& owner,
                                const std::string& reason) {
  const std::string message = fmt::format("the {} database refuses {}: {}", database,
                                          owner.empty() ? "a removal" : "the rows of " + owner, reason);
  warn_on_node("RowsRefused", message);
}

void Reconciler::warn_on_node(std::string_view reason, std::string_view message) {
  const network::Node* self = zone_.nodes.find({.name = zone_.config().name});
  events_.warn(
      self != nullptr ? self->reference() : kube::Reference{&kube::kNodes, {.name = zone_.config().name}},
      reason, message);
}

void Reconciler::compile() {
  zone_.compile();
  if (zone_.site() != nullptr) {
    northbound_.allow_pruning();
    southbound_.allow_pruning();
    if (!spares_interfaces_) vswitch_.allow_pruning();
    count_addresses();
  }
  backlog_.on_compiled();
  progress_.notify();
}

void Reconciler::count_addresses() {
  for (const Subnet& subnet : zone_.site()->allocation.subnets) {
    std::optional<Gauge>& gauge = free_addresses_[subnet.family()];
    if (!gauge)
      gauge = Gauge("ovenbird_free_addresses", "Of the node's subnet.",
                    {{"family", family_name(subnet.family())}});
    gauge->set(zone_.addresses().free_in(subnet));
  }
}

void Reconciler::report_positions() const {
  const auto report = [](const char* name, const kube::Watch& watch) {
    Gauge("ovenbird_watch_resource_version", "How far the agent has read.", {{"watch", name}})
        .set(parse_integer(watch.position(), 0, INT64_MAX).value_or(0));
  };
  report("local-pods", pod_watch_);
  for (std::size_t at = 0; at < guard_watches_.size(); ++at)
    report(kGuardWatchNames.at(at), guard_watches_[at]);
  for (std::size_t at = 0; at < other_watches_.size(); ++at)
    report(kOtherWatchNames.at(at), other_watches_[at]);
}

Task<> Reconciler::run() {
  for (;;) {
    co_await dirty_.wait();
    compile();
  }
}

std::string Reconciler::trouble() const {
  for (const ovsdb::Database* database : {&vswitch_, &northbound_, &southbound_}) {
    if (!database->connected()) return database->trouble();
  }
  if (zone_.site() != nullptr)
    return spares_interfaces_ ? "ovn-controller has not caught up with the pods that have gone" : "";
  for (const std::string& cause :
       {pod_watch_.trouble(), first_trouble(guard_watches_), first_trouble(other_watches_)}) {
    if (!cause.empty()) return zone_.waiting_for() + ": " + cause;
  }
  return zone_.waiting_for();
}

std::string Reconciler::lag() const {
  for (const std::string& cause :
       {pod_watch_.trouble(), first_trouble(guard_watches_), first_trouble(other_watches_)}) {
    if (!cause.empty()) return cause;
  }
  for (const ovsdb::Database* database : {&vswitch_, &northbound_, &southbound_}) {
    if (!database->refusals().empty())
      return fmt::format("the rows of {} are refused: {}", database->refusals().begin()->first.str(),
                         database->refusals().begin()->second);
  }
  return backlog_.is_late() ? "a database is slow to commit" : "";
}

// While the API server is away altogether, a pod that came before it went is no newer than the policies that
// are known, and may start.
std::string Reconciler::guards_lag(const kube::Key& pod) const {
  const Deadline* arrival = lookup(arrivals_, pod);
  const bool is_away = !pod_watch_.lag().empty();
  for (const kube::Watch& watch : guard_watches_) {
    if (is_away && arrival != nullptr && *arrival < watch.current_until()) continue;
    if (std::string cause = watch.lag(); !cause.empty()) return cause;
    if (watch.is_absent() && arrival != nullptr && *arrival > watch.current_until())
      return "the API server has not said whether it has the kind EgressIP by now";
  }
  return {};
}

std::string Reconciler::guards_trouble() const {
  return pod_watch_.lag().empty() ? first_trouble(guard_watches_) : "";
}

}  // namespace ovenbird::node
