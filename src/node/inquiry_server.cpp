#include "node/inquiry_server.hpp"

#include "base/process.hpp"
#include "network/api/view_reading.hpp"
#include "node/inquiry.hpp"

namespace ovenbird::node {
namespace {

constexpr std::size_t kLargestQuestion = 4096;

}  // namespace

InquiryServer::Inquiry InquiryServer::Inquiry::read(JsonValue object, kube::Head& head) {
  Inquiry inquiry;
  network::read_sections(object, head,
                         [&](std::string_view section, std::string_view field, JsonValue value) {
                           if (section == "spec" && field == "question")
                             inquiry.question = value.source().substr(0, kLargestQuestion + 1);
                         });
  inquiry.uid = head.uid;
  return inquiry;
}

InquiryServer::InquiryServer(const AgentContext& context, const HostController& host, NameResolver& resolver,
                             std::function<json::object()> describe)
    : AgentContext(context),
      host_(host),
      resolver_(resolver),
      describe_(std::move(describe)),
      work_(loop_),
      inquiries_([this](const Inquiry*, const Inquiry* inquiry) {
        if (inquiry == nullptr) return;
        waiting_.push_back(inquiry->key);
        work_.pull();
      }),
      watch_(reconciler_.client(), kInquiries, inquiries_,
             {.label_selector = fmt::format("{}={}", kInquiryLabel, inquiry_label(options_.config.name)),
              .starts_from_cache = true}) {
  loop_.spawn(run());
}

Task<> InquiryServer::run() {
  for (;;) {
    co_await work_.wait();
    for (; !waiting_.empty(); waiting_.pop_front()) {
      try {
        if (const Inquiry* inquiry = inquiries_.find(waiting_.front())) co_await answer(*inquiry);
      } catch (const Error& error) {
        log::debug("the Inquiry {} stays unanswered: {}", waiting_.front().name, error.what());
      }
    }
  }
}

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
  request["node"] = {{"name", options_.config.name},
                     {"uplink", zone_.uplink.peek().name},
                     {"bridge", zone_.uplink.peek().bridge},
                     {"managementAddresses", std::move(addresses)},
                     {"ovsRunDir", options_.ovs_run_dir},
                     {"northbound", options_.northbound},
                     {"southbound", options_.config.southbound}};
  const Command command{
      .arguments = {"/proc/self/exe", "answer"}, .input = json::serialize(request), .timeout = timeout};
  json::object reply;
  const std::function<void()> work = [&] { reply = parse_object(run_command(command)); };
  co_await loop_.offload(work);
  co_return reply;
}

Task<> InquiryServer::answer(Inquiry inquiry) {
  json::object reply;
  try {
    if (inquiry.question.size() > kLargestQuestion)
      fail("the question is longer than {} bytes", kLargestQuestion);
    const json::object question = parse_object(inquiry.question.empty() ? "{}" : inquiry.question);
    reply = co_await ask(question);
  } catch (const Error& error) {
    reply["error"] = error.what();
  }
  json::object patch;
  patch["metadata"] = {{"uid", inquiry.uid}};
  patch["status"] = std::move(reply);
  const std::string path = kInquiries.path({}, inquiry.key.name);
  co_await reconciler_.client().merge_patch(path + "/status", patch);
  co_await reconciler_.client().remove(path, inquiry.uid);
}

}  // namespace ovenbird::node
