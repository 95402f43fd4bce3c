#include "node/host/host_audit.hpp"

#include "node/host/gateway.hpp"

namespace ovenbird::node {
namespace {

// Another program may write its rules all the time, and they may be many.
constexpr auto kShortestAuditPause = 2s;
constexpr int kPausePerWork = 20;
// Nothing tells of a new resolver, or of a change to iptables-legacy. Events expire, too.
constexpr auto kUplinkAuditInterval = 30s;
constexpr auto kFindingsInterval = 10min;

}  // namespace

HostAudit::HostAudit(const AgentContext& context, InquiryServer& inquiries)
    : AgentContext(context), inquiries_(inquiries), work_(loop_) {
  loop_.spawn(run());
}

Task<> HostAudit::run() {
  const bool has_nic = zone_.uplink.peek().bridging == host::Uplink::Bridging::by_agent;
  co_await reconciler_.progress().until([&] { return zone_.node() != nullptr; });
  Deadline findings_due = Clock::now();
  for (;;) {
    co_await loop_.sleep(kShortestAuditPause);
    const Deadline start = Clock::now();
    try {
      if (has_nic) co_await check_uplink();
      if (start >= findings_due) {
        findings_due = after(kUplinkAuditInterval);  // should this fail
        co_await report_findings();
        findings_due = after(kFindingsInterval);
      }
      last_error_.clear();
    } catch (const Error& error) {
      last_error_.report(error.what());
    }
    co_await loop_.sleep(std::min<Duration>((Clock::now() - start) * kPausePerWork, kUplinkAuditInterval));
    const bool has_news = co_await work_.wait(has_nic ? after(kUplinkAuditInterval) : findings_due);
    if (has_news) findings_due = Clock::now();
  }
}

Task<> HostAudit::check_uplink() {
  const host::Uplink uplink = zone_.uplink.peek();
  std::string obstacle;
  co_await loop_.offload([&] {
    host::Routing routing;
    obstacle = find_obstacle(routing, uplink, options_);
  });
  if (!obstacle.empty()) throw StaleConfig(obstacle);
}

Task<> HostAudit::report_findings() {
  const json::object question{{"findings", true}};
  const json::object reply = co_await inquiries_.ask(question);
  if (const std::string error = find_text(reply, {"error"}); !error.empty()) fail("{}", error);
  for (const json::value& finding : find_array(reply, {"findings"})) {
    reconciler_.warn_on_node(find_text(as_object(finding), {"reason"}),
                             find_text(as_object(finding), {"message"}));
  }
}

}  // namespace ovenbird::node
