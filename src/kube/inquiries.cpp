#include "kube/inquiries.hpp"

#include "kube/node_label.hpp"

namespace ovenbird::kube {
namespace {

constexpr std::size_t kLargestQuestion = 4096;

}  // namespace

InquiryWatch::Inquiry InquiryWatch::Inquiry::read(JsonValue object, Head& head) {
  Inquiry inquiry;
  object.fields([&](std::string_view section, JsonValue content) {
    if (section != "metadata" && section != "spec") return;
    content.fields([&](std::string_view field, JsonValue value) {
      if (section == "spec" && field == "question")
        inquiry.question = value.source().substr(0, kLargestQuestion + 1);
      if (section == "metadata" && !head.read(field, value) && field == "uid") inquiry.uid = value.text();
    });
  });
  return inquiry;
}

InquiryWatch::InquiryWatch(Client& client, std::string_view recipient, Answerer answerer,
                           std::optional<Duration> absence_interval)
    : client_(client),
      answerer_(std::move(answerer)),
      work_(client.loop()),
      inquiries_([this](const Inquiry*, const Inquiry* inquiry) {
        if (inquiry == nullptr) return;
        waiting_.push_back(inquiry->key);
        work_.pull();
      }),
      watch_(client, kInquiries, inquiries_,
             {.label_selector = node_selector(recipient),
              .absence_interval = absence_interval,
              .starts_from_cache = true}) {
  client.loop().spawn(run());
}

Task<> InquiryWatch::run() {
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

Task<> InquiryWatch::answer(Inquiry inquiry) {
  json::object reply;
  try {
    if (inquiry.question.size() > kLargestQuestion)
      fail("the question is longer than {} bytes", kLargestQuestion);
    const json::object question = parse_object(inquiry.question.empty() ? "{}" : inquiry.question);
    reply = co_await answerer_(question);
  } catch (const Error& error) {
    reply["error"] = error.what();
  }
  json::object patch;
  patch["metadata"] = {{"uid", inquiry.uid}};
  patch["status"] = std::move(reply);
  const std::string path = kInquiries.path({}, inquiry.key.name);
  co_await client_.merge_patch(path + "/status", patch);
  co_await client_.remove(path, inquiry.uid);
}

}  // namespace ovenbird::kube
