#include "node/flows/flow_server.hpp"

#include <ranges>

#include "base/digest.hpp"
#include "network/api/view_reading.hpp"
#include "network/services/services.hpp"

namespace ovenbird::node {
namespace {

// One namespace gets a burst of reports, and then one at this interval.
constexpr Duration kReportCost = 200ms;
constexpr Duration kLeastBurst = 10s;
// Every node answers a query, so in a large cluster one costs more: the API server gets 200 writes a second.
constexpr Duration kCostForEachNode = 5ms;
constexpr int kQueriesInBurst = 5;
constexpr std::size_t kMostQueries = 64;
constexpr std::ptrdiff_t kMostFollowers = 4;
constexpr auto kNewsInterval = 1s;
// A report has to fit into etcd, so a long answer is several versions of it.
constexpr std::size_t kLargestReport = std::size_t{256} << 10;
constexpr std::size_t kMostNews = 1000;

// What `ovenbird preview` has to know of the agents' configuration.
json::object policy_settings(network::Zone& zone) {
  const network::NodeConfig& config = zone.config;
  json::object settings{{"hostNetworkNamespace", config.host_network_namespace},
                        {"objectFlowLimit", config.limits.object}};
  settings["clusterSubnets"] =
      text_array(transformed(config.plan.pod_network.subnets, &network::ClusterSubnet::range));
  settings["joinSubnets"] = text_array(std::array{config.plan.join.v4, config.plan.join.v6});
  settings["serviceRanges"] =
      text_array(zone.node() != nullptr ? zone.node()->service_ranges : std::vector<Subnet>());
  settings["clusterDNS"] = text_array(zone.feature<network::Services>().cluster_dns());
  return settings;
}

}  // namespace

FlowServer::Query FlowServer::Query::read(JsonValue object, kube::Head& head) {
  Query query;
  network::read_sections(object, head,
                         [&](std::string_view section, std::string_view field, JsonValue value) {
                           if (section != "spec") return;
                           if (field == "pod") query.filter.pod = value.text();
                           if (field == "sinceSeconds") query.seconds = value.integer();
                           if (field == "follow") query.follows = value.boolean();
                           if (field == "renewals") query.renewals = value.integer();
                           if (field != "verdict") return;
                           const std::string_view verdict = value.text();
                           query.filter.has_dropped = verdict != "allowed";
                           query.filter.has_allowed = verdict != "dropped";
                         });
  query.uid = head.uid;
  query.filter.name_space = head.key.name_space;
  return query;
}

FlowServer::FlowServer(const AgentContext& context)
    : AgentContext(context),
      recorder_(context),
      of_namespaces_(std::bind_front(&FlowServer::on_query, this)),
      of_cluster_(std::bind_front(&FlowServer::on_query, this)),
      namespace_watch_(reconciler_.client(), kNamespaceFlows.queries, of_namespaces_,
                       {.absence_interval = 60s, .starts_from_cache = true}),
      cluster_watch_(reconciler_.client(), kClusterFlows.queries, of_cluster_,
                     {.absence_interval = 60s, .starts_from_cache = true}) {
  recorder_.on_flow = [this](const network::Flow& flow, const network::FlowCount& count) {
    visit_followers([&](Asked& asked) {
      if (!asked.query.filter.matches(flow)) return;
      if (asked.news.flows.size() < kMostNews || asked.news.flows.contains(flow)) {
        asked.news.flows[flow] += count;
      } else {
        ++asked.news.omitted;
      }
      news_.notify();
    });
  };
  recorder_.on_skipped = [this](std::uint64_t count) {
    visit_followers([&](Asked& asked) { asked.news.skipped += asked.query.filter.has_dropped ? count : 0; });
    news_.notify();
  };
  zone_.namespaces.observe([this](const kube::Key& key, const auto* before, const auto* after) {
    if (after == nullptr) namespace_created_.erase(key.name);
    if (before == nullptr && zone_.node() != nullptr)
      namespace_created_[key.name] = network::current_second();
  });
  loop_.spawn(remove_abandoned());
}

void FlowServer::on_query(const Query* before, const Query* after) {
  const kube::Key& key = kube::key_of(before, after);
  const auto [queue, is_new] = queues_.try_emplace(key.name_space);
  if (is_new) loop_.spawn(serve(key.name_space));
  auto& all = queue->second.by_uid;
  if (before != nullptr && (after == nullptr || after->uid != before->uid)) all.erase(before->uid);
  abandoned_.erase(key);
  if (after != nullptr && all.size() >= kMostQueries && !all.contains(after->uid)) {
    abandoned_[key] = after->uid;
    has_abandoned_.notify();
  } else if (after != nullptr) {
    all.try_emplace(after->uid, Asked{*after, Clock::now()}).first->second.expires =
        Clock::now() + kQueryLifetime;
  }
  update_following();
  news_.notify();
}

void FlowServer::visit_followers(FunctionRef<void(Asked&)> visit) {
  for (auto& [name_space, queue] : queues_) {
    for (auto& [uid, asked] : queue.by_uid) {
      if (asked.is_followed) visit(asked);
    }
  }
}

void FlowServer::update_following() {
  bool is_wanted = false;
  visit_followers([&](const Asked& asked) { is_wanted |= asked.query.filter.has_allowed; });
  recorder_.follow_connections(is_wanted);
}

FlowServer::Asked* FlowServer::find(const Symbol& name_space, const std::string& uid) {
  return lookup(queues_.at(name_space).by_uid, uid);
}

Deadline FlowServer::due_at(const Asked& asked) {
  if (!asked.is_answered) return asked.arrived;
  return asked.news.skipped > 0 || !asked.news.flows.empty() ? std::min(asked.next_news, asked.expires)
                                                             : asked.expires;
}

Duration FlowServer::cost_of_query() const {
  return std::max<Duration>(kReportCost, std::ssize(zone_.nodes.peek()) * kCostForEachNode);
}

// Their reports go with them.
Task<> FlowServer::remove_abandoned() {
  for (;;) {
    co_await has_abandoned_.until([this] { return !abandoned_.empty(); });
    const auto [key, uid] = *abandoned_.begin();
    const std::string path = flow_kinds(key.name_space.str()).queries.path(key.name_space.str(), key.name);
    try {
      if (zone_.is_reporter()) {
        co_await reconciler_.client().remove(path, uid);
        abandoned_.erase(key);
        continue;
      }
    } catch (const Error& error) {
      log::debug("an abandoned query for flows stays for now: {}", error.what());
    }
    co_await loop_.sleep(10s);
  }
}

// It lasts for as long as the namespace has queries, or has yet to pay for them.
Task<> FlowServer::serve(Symbol name_space) {
  Queue& queue = queues_.at(name_space);
  while (!queue.by_uid.empty() || Clock::now() < queue.paid_until) {
    const auto next =
        std::ranges::min_element(queue.by_uid, {}, [](const auto& each) { return due_at(each.second); });
    const Deadline now = Clock::now();
    queue.paid_until = std::max(queue.paid_until, now);
    const Duration burst = std::max(kLeastBurst, kQueriesInBurst * cost_of_query());
    const Deadline due = next == queue.by_uid.end()
                             ? queue.paid_until
                             : std::max(due_at(next->second), queue.paid_until - burst);
    if (now < due || next == queue.by_uid.end()) {
      co_await news_.wait(due);
      continue;
    }
    try {
      co_await answer(name_space, next->first);
    } catch (const Error& error) {
      log::debug("a query for flows stays unanswered: {}", error.what());
    }
  }
  queues_.erase(name_space);
}

Task<> FlowServer::answer(Symbol name_space, std::string uid) {
  Asked* asked = find(name_space, uid);
  const Query query = asked->query;
  if (Clock::now() >= asked->expires) {
    queues_.at(name_space).by_uid.erase(uid);
    update_following();
    abandoned_[query.key] = uid;
    has_abandoned_.notify();
    co_return;
  }
  // Until it has read the cluster, it knows neither names nor how many nodes there are.
  if (zone_.node() == nullptr) co_return co_await loop_.sleep(kReportCost);
  if (!asked->is_answered) queues_.at(name_space).paid_until += cost_of_query() - kReportCost;
  if (!asked->is_answered) {
    if (query.filter.has_allowed) co_await recorder_.scan(asked->arrived);
    if (query.filter.has_dropped) co_await recorder_.explain_pending();
    asked = find(name_space, uid);
    if (asked == nullptr) co_return;
  }
  FlowFindings findings =
      std::exchange(asked->is_answered, true) ? std::exchange(asked->news, {}) : begin(*asked);
  asked->next_news = after(kNewsInterval);
  co_await report(query, asked->reports++, std::move(findings));
}

FlowFindings FlowServer::begin(Asked& asked) {
  const Query& query = asked.query;
  const network::Second now = network::current_second();
  const network::Second* created = lookup(namespace_created_, query.key.name_space);
  const auto start = static_cast<network::Second>(now - std::clamp<std::int64_t>(query.seconds, 0, now));
  FlowFindings findings = recorder_.find(query.filter, std::max(start, created != nullptr ? *created : 0));
  const auto is_followed = [](const auto& each) { return each.second.is_followed; };
  asked.is_followed = query.follows && std::ranges::count_if(queues_.at(query.key.name_space).by_uid,
                                                             is_followed) < kMostFollowers;
  if (query.follows && !asked.is_followed)
    findings.problem =
        fmt::format("it cannot follow: {} commands do so for this namespace already", kMostFollowers);
  update_following();
  return findings;
}

Task<> FlowServer::report(Query query, std::int64_t sequence, FlowFindings findings) {
  const std::string name_space = query.key.name_space.str();
  const FlowKinds& kinds = flow_kinds(name_space);
  const std::string name = sha256_hex(query.uid + options_.config.name).substr(0, 32);
  const auto is_running = [](const network::Node& node) { return node.ready && !node.chassis.empty(); };
  const network::Node* own = zone_.nodes.peek(zone_.node_key());
  const bool is_ready = own != nullptr && is_running(*own);
  json::object metadata{{"name", name}};
  metadata["labels"] = json::object{{kQueryLabel, query.uid}};
  metadata["ownerReferences"].emplace_array().push_back({{"apiVersion", kinds.queries.api_version},
                                                         {"kind", kinds.queries.kind},
                                                         {"name", query.key.name},
                                                         {"uid", query.uid}});
  for (std::int64_t part = 0; part == 0 || !findings.flows.empty(); ++part) {
    // As text, which the API server neither checks nor tracks item by item.
    std::string flows;
    for (; !findings.flows.empty() && flows.size() < kLargestReport;
         findings.flows.erase(findings.flows.begin()))
      flows += json::serialize(
                   network::encode_flow(findings.flows.begin()->first, findings.flows.begin()->second)) +
               "\n";
    json::object body{{"apiVersion", kinds.reports.api_version},
                      {"kind", kinds.reports.kind},
                      {"metadata", metadata},
                      {"node", options_.config.name},
                      {"nodes", std::ranges::count_if(std::views::values(zone_.nodes.peek()), is_running)},
                      {"ready", is_ready},
                      {"sequence", fmt::format("{}.{}", sequence, part)},
                      {"flows", flows},
                      {"more", !findings.flows.empty()},
                      {"skipped", std::exchange(findings.skipped, 0)},
                      {"omitted", std::exchange(findings.omitted, 0)},
                      {"dropsSince", findings.drops_since},
                      {"allowedSince", findings.allowed_since},
                      {"problem", findings.problem}};
    if (name_space.empty()) body["settings"] = json::serialize(policy_settings(zone_));
    queues_.at(query.key.name_space).paid_until += kReportCost;
    co_await reconciler_.client().apply(kinds.reports.path(name_space, name), std::move(body),
                                        "ovenbird-node");
  }
}

}  // namespace ovenbird::node
