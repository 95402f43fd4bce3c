#include "host/openflow.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/stream.hpp"

namespace ovenbird::host {
namespace {

// An OpenFlow message begins with its version, its type, its length in two bytes, and an id in four.
constexpr std::size_t kHeaderSize = 8;
constexpr std::string_view kHello("\x05\x00\x00\x08\x00\x00\x00\x00", kHeaderSize);
constexpr char kEchoRequest = 2;
constexpr char kEchoReply = 3;
constexpr char kMultipartReply = 19;

std::size_t message_length(const std::string& bytes) {
  if (bytes.size() < kHeaderSize) return kHeaderSize;
  return std::max<std::size_t>(
      kHeaderSize, static_cast<std::uint8_t>(bytes[2]) << 8 | static_cast<std::uint8_t>(bytes[3]));
}

}  // namespace

OpenFlowSession::OpenFlowSession(Loop& loop, std::string socket_path, std::string request,
                                 std::function<void()> on_news)
    : loop_(loop),
      socket_path_(std::move(socket_path)),
      request_(std::move(request)),
      on_news_(std::move(on_news)) {
  loop_.spawn(run());
}

Task<> OpenFlowSession::run() {
  for (;;) {
    try {
      co_await stay_connected();
    } catch (const Error& error) {
      log::debug("OpenFlow: {}", error.what());
    }
    if (std::exchange(number_, 0) != 0) on_news_();
    co_await loop_.sleep(100ms);
  }
}

Task<> OpenFlowSession::stay_connected() {
  Stream stream(loop_);
  co_await stream.connect(socket_path_);
  co_await stream.write(std::string(kHello) + request_);
  std::string received;
  for (;;) {
    const std::string_view bytes = co_await stream.read();
    if (bytes.empty()) co_return;
    if (number_ == 0) {
      number_ = ++sessions_;
      on_news_();
    }
    received += bytes;
    while (received.size() >= message_length(received)) {
      std::string message = received.substr(0, message_length(received));
      received.erase(0, message.size());
      if (message[1] == kMultipartReply) on_news_();
      if (message[1] != kEchoRequest) continue;
      message[1] = kEchoReply;
      co_await stream.write(std::move(message));
    }
  }
}

}  // namespace ovenbird::host
