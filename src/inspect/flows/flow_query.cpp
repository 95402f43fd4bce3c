#include "inspect/flows/flow_query.hpp"

#include <fmt/chrono.h>

#include "base/log.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

constexpr std::size_t kMostHints = 100'000;

[[noreturn]] void explain_refusal(const kube::ApiError& error, const std::string& name_space) {
  if (error.status == kube::kNotFound && error.message.starts_with("namespaces "))
    fail("there is no namespace {}", name_space);
  if (error.status == kube::kNotFound)
    fail("Ovenbird's pod network is not installed in this cluster, or is of an older release");
  if (error.status != kube::kForbidden || error.message.contains("impersonate") ||
      error.message.contains("terminated"))
    throw Error(error.what());
  fail("you may not see the flows of {}; that takes the ClusterRole ovenbird-flows, bound {} ({})",
       name_space.empty() ? "all namespaces" : "the namespace " + name_space,
       name_space.empty() ? "in the whole cluster" : "there", error.what());
}

}  // namespace

FlowQuery::FlowQuery(Session& session, std::string name_space, json::object spec)
    : session_(session),
      name_space_(std::move(name_space)),
      kinds_(node::flow_kinds(name_space_)),
      renew_at_(after(node::kQueryLifetime / 3)) {
  try {
    const std::string none =
        fmt::format("{}?labelSelector=!{}", kinds_.reports.path(name_space_), url_escape(node::kQueryLabel));
    position_ = Document(finish(session.loop(), session.client().get(none))).resource_version();
    json::object query{{"spec", std::move(spec)}};
    query["metadata"] = json::object{{"generateName", "flows-"}};
    query_ = session.create(kinds_.queries, name_space_, std::move(query));
  } catch (const kube::ApiError& error) {
    explain_refusal(error, name_space_);
  }
}

FlowQuery::~FlowQuery() {
  try {
    session_.remove(kinds_.queries, query_);
  } catch (const Error& error) {
    log::debug("the query is left for an agent to delete: {}", error.what());
  }
  *is_wanted_ = false;
}

Task<> FlowQuery::listen(std::chrono::seconds time) {
  const std::shared_ptr<bool> is_wanted = is_wanted_;
  const std::function<bool(const Document&)> on_report = [this, is_wanted](const Document& report) {
    if (*is_wanted) read(report);
    return *is_wanted;
  };
  std::optional<Error> failure;
  try {
    co_await session_.watch(
        fmt::format("{}?allowWatchBookmarks=true&labelSelector={}", kinds_.reports.path(name_space_),
                    url_escape(fmt::format("{}={}", node::kQueryLabel, query_.uid()))),
        position_, time, on_report);
  } catch (const Error& error) {
    failure = error;
  }
  if (!*is_wanted) co_return;
  failure_ = failure;
  is_listening_ = false;
}

bool FlowQuery::listen_until(const std::function<bool()>& done, Deadline deadline) {
  while (!done() && !is_interrupted_ && Clock::now() < deadline) {
    if (failure_) throw Error(failure_->what());
    if (!std::exchange(is_listening_, true)) session_.loop().spawn(listen(300s));
    if (Clock::now() >= renew_at_) {
      json::object patch;
      patch["spec"] = json::object{{"renewals", ++renewals_}};
      finish(session_.loop(),
             session_.client().merge_patch(kinds_.queries.path(name_space_, query_.name()), patch));
      renew_at_ = after(node::kQueryLifetime / 3);
    }
    session_.loop().run_until([&] { return done() || is_interrupted_ || !is_listening_; },
                              std::min(deadline, renew_at_));
  }
  return done();
}

void FlowQuery::read(const Document& report) {
  position_ = report.resource_version();
  const std::string node = report["node"].text();
  if (node.empty()) return;  // A bookmark.
  const std::string lines = report["flows"].text();
  for (const std::string_view line : split(lines, '\n')) {
    auto [flow, count] = network::decode_flow(parse_value(line));
    if (!std::exchange(flow.is_hint, false)) {
      news_.flows[flow] += count;
      continue;
    }
    if (services_.size() >= kMostHints) services_.clear();
    const Symbol service = std::exchange(flow.service, {});
    services_[flow] = service;
  }
  const bool is_last = !report["more"].flag();
  if (is_last) answered_.insert(node);
  if (is_last && report["ready"].flag()) ready_answered_.insert(node);
  nodes_ = std::max<std::size_t>(nodes_, report["nodes"].number());
  if (report["settings"] && !settings_) settings_ = parse_document(report["settings"].text());

  const auto remark = [&](const std::string& text) { remarks_[text].push_back(node); };
  if (const std::int64_t skipped = report["skipped"].number(); skipped > 0) {
    news_.skipped += skipped;
    remark(fmt::format("{} came too fast and were skipped, so a flood's counts are too low",
                       counted(skipped, "drop")));
  }
  if (report["omitted"].number() > 0) remark("there are too many different flows to tell all");
  if (const std::int64_t since = report["dropsSince"].number(); since > 0 && is_last)
    remark(fmt::format("the history of drops is complete only since {}", local_time(since)));
  if (const std::int64_t since = report["allowedSince"].number(); since > 0 && is_last) {
    remark(fmt::format("the history of allowed connections is complete only since {}", local_time(since)));
    news_.allowed_since = std::max<network::Second>(news_.allowed_since, since);
  }
  const std::string problem = report["problem"].text();
  if (!problem.empty() && is_last) remark(problem);
  news_.lacks_connections |= report["omitted"].number() > 0 || problem.contains("connection table");
}

FlowAnswer FlowQuery::take() {
  FlowAnswer answer = std::exchange(news_, {});
  for (const auto& [flow, count] : std::exchange(answer.flows, {})) {
    network::Flow named = flow;
    if (const Symbol* service = lookup(services_, flow)) named.service = *service;
    answer.flows[named] += count;
  }
  constexpr std::size_t kMostRemarks = 10;
  for (auto& [text, nodes] : remarks_) {
    sort_unique(nodes);
    if (answer.notes.size() < kMostRemarks)
      answer.notes.push_back(fmt::format("On {}, {}.", some_of(nodes), text));
  }
  if (remarks_.size() > kMostRemarks)
    answer.notes.push_back(fmt::format("There are {} more such notes.", remarks_.size() - kMostRemarks));
  remarks_.clear();
  return answer;
}

// By name, for those who may list the nodes.
std::string FlowQuery::who_is_missing() {
  std::vector<std::string> names;
  try {
    for (const Document& node : session_.nodes()) {
      if (node.is("Ready") && ovn_annotation(node, "host-cidrs") && !answered_.contains(node.name()))
        names.push_back(node.name());
    }
  } catch (const kube::ApiError&) {
    names.clear();
  }
  return !names.empty()      ? some_of(names)
         : answered_.empty() ? "any node"
                             : counted(nodes_ - ready_answered_.size(), "node");
}

FlowAnswer FlowQuery::first() {
  const bool is_complete = listen_until(
      [this] { return has_any_answer() && ready_answered_.size() >= nodes_; }, after(session_.timeout()));
  FlowAnswer answer = take();
  if (is_complete) return answer;
  answer.lacks_connections = true;
  answer.notes.insert(
      answer.notes.begin(),
      fmt::format("No answer has come from {} within {} s; see ovenbird status, or try a longer --timeout.",
                  who_is_missing(), session_.timeout().count()));
  return answer;
}

std::optional<FlowAnswer> FlowQuery::next() {
  if (!std::exchange(is_following_, true)) session_.loop().on_termination([this] { is_interrupted_ = true; });
  const bool has_news = listen_until([this] { return !news_.flows.empty() || !remarks_.empty(); }, kNever);
  return has_news ? std::optional(take()) : std::nullopt;
}

std::string local_time(network::Second time) {
  const std::tm then = fmt::localtime(time);
  const std::tm now = fmt::localtime(network::current_second());
  return then.tm_yday == now.tm_yday ? fmt::format("{:%H:%M:%S}", then) : fmt::format("{:%F %H:%M:%S}", then);
}

}  // namespace ovenbird::inspect
