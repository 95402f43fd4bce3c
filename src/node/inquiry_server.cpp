#include "node/inquiry_server.hpp"

#include "base/process.hpp"

namespace ovenbird::node {

InquiryServer::InquiryServer(const AgentContext& context, const HostController& host, NameResolver& resolver,
                             std::function<json::object()> describe)
    : AgentContext(context),
      host_(host),
      resolver_(resolver),
      describe_(std::move(describe)),
      watch_(reconciler_.client(), options_.config.name, std::bind_front(&InquiryServer::ask, this)) {}

Task<json::object> InquiryServer::await_applied() {
  reconciler_.compile();
  const std::uint64_t revision = zone_.host.revision;
  const std::int64_t barrier = reconciler_.barrier().raise();
  const auto pending = [&]() -> std::string_view {
    if (!reconciler_.barrier().passed(barrier)) return "OVN's flows";
    return host_.reached(revision) ? "" : "the host's rules";
  };
  co_await reconciler_.progress().until([&] { return pending().empty(); }, after(5s));
  co_return json::object{{"pending", pending()}};
}

Task<json::object> InquiryServer::ask(json::object question) {
  if (question.contains("applied")) co_return co_await await_applied();
  if (question.contains("resolve")) {
    const std::vector<IpAddress> found = co_await resolver_.look_up(as_text(question["resolve"]));
    json::object reply = co_await await_applied();
    reply["addresses"] = text_array(found);
    co_return reply;
  }
  const std::chrono::seconds timeout(
      std::clamp<std::int64_t>(find_integer(question, {"timeoutSeconds"}), 15, 300));
  json::object request{{"question", std::move(question)}, {"agent", describe_()}};
  json::array addresses;
  if (const network::LocalNode* node = zone_.node())
    addresses = text_array(node->per_family([&](Family family) { return node->management_address(family); }));
  request["node"] = {{"name", options_.config.name},         {"uplink", zone_.uplink.peek().name},
                     {"bridge", zone_.uplink.peek().bridge}, {"managementAddresses", std::move(addresses)},
                     {"runDir", options_.run_dir},           {"ovsRunDir", options_.ovs_run_dir},
                     {"northbound", options_.northbound},    {"southbound", options_.config.southbound}};
  const Command command{
      .arguments = {"/proc/self/exe", "answer"}, .input = json::serialize(request), .timeout = timeout};
  json::object reply;
  const std::function<void()> work = [&] { reply = parse_object(run_command(command)); };
  co_await loop_.offload(work);
  co_return reply;
}

}  // namespace ovenbird::node
