#include "kube/events.hpp"

#include "base/timestamp.hpp"

namespace ovenbird::kube {
namespace {

constexpr std::size_t kLongestQueue = 256;
constexpr auto kMuteFor = 10min;

}  // namespace

EventRecorder::EventRecorder(Client& client, std::string component, std::string host)
    : client_(client), component_(std::move(component)), host_(std::move(host)), queued_(client.loop()) {
  client_.loop().spawn(run());
}

void EventRecorder::warn(const Reference& about, std::string_view reason, std::string_view message) {
  const std::string text = fmt::format("{} {}: {}", about.resource->kind, about.key.str(), message);
  Deadline& muted_until = muted_until_[about.uid + text];
  if (Clock::now() < muted_until || queue_.size() >= kLongestQueue) return;
  muted_until = after(kMuteFor);
  log::warning("{}", text);
  record(about, "Warning", reason, message);
}

void EventRecorder::inform(const Reference& about, std::string_view reason, std::string_view message) {
  log::info("{} {}: {}", about.resource->kind, about.key.str(), message);
  record(about, "Normal", reason, message);
}

void EventRecorder::record(const Reference& about, const char* type, std::string_view reason,
                           std::string_view message) {
  if (queue_.size() >= kLongestQueue) return;

  const std::string now = format_timestamp(std::chrono::system_clock::now());
  const std::string name_space = about.key.name_space.str();
  queue_.push_back({{"metadata",
                     {{"generateName",
                       about.key.name.substr(0, std::min<std::size_t>(about.key.name.find('.'), 50)) + "-"},
                      {"namespace", name_space.empty() ? "default" : name_space}}},
                    {"involvedObject",
                     {{"apiVersion", about.resource->api_version},
                      {"kind", about.resource->kind},
                      {"namespace", name_space},
                      {"name", about.key.name},
                      {"uid", about.uid}}},
                    {"type", type},
                    {"reason", reason},
                    {"message", message},
                    {"source", {{"component", component_}, {"host", host_}}},
                    {"firstTimestamp", now},
                    {"lastTimestamp", now},
                    {"count", 1}});
  queued_.pull();
}

Task<> EventRecorder::run() {
  Backoff backoff(1s, 30s);
  for (;;) {
    if (queue_.empty()) {
      co_await queued_.wait(after(kMuteFor));
      std::erase_if(muted_until_, [now = Clock::now()](const auto& entry) { return entry.second <= now; });
      continue;
    }
    const std::string collection = kEvents.path(find_text(queue_.front(), {"metadata", "namespace"}));
    bool try_again = false;
    try {
      co_await client_.create(collection, queue_.front());
      last_error_.clear();
      backoff.reset();
    } catch (const Error& error) {
      last_error_.report(error.what());
      const int status = status_of(error);
      try_again = status == 0 || status >= 500 || status == kTooManyRequests;
    }
    if (try_again) {
      co_await client_.loop().sleep(backoff.next());
    } else {
      queue_.pop_front();
    }
  }
}

}  // namespace ovenbird::kube
