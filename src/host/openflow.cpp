#include "host/openflow.hpp"

#include "base/error.hpp"
#include "base/log.hpp"

namespace ovenbird::host {
namespace {

// An OpenFlow message begins with its version, its type, its length in two bytes, and an id in four.
constexpr std::size_t kHeaderSize = 8;
constexpr std::string_view kHello("\x05\x00\x00\x08\x00\x00\x00\x00", kHeaderSize);

std::size_t message_length(const std::string& bytes) {
  if (bytes.size() < kHeaderSize) return kHeaderSize;
  return std::max<std::size_t>(
      kHeaderSize, static_cast<std::uint8_t>(bytes[2]) << 8 | static_cast<std::uint8_t>(bytes[3]));
}

}  // namespace

Task<> OpenFlowChannel::open(std::string socket_path, Deadline deadline) {
  stream_.close_at(deadline);
  co_await stream_.connect(std::move(socket_path));
  co_await send(std::string(kHello));
  co_await receive();
  stream_.close_at(kNever);
}

Task<std::string> OpenFlowChannel::receive() {
  for (;;) {
    while (received_.size() < message_length(received_)) {
      const std::string_view bytes = co_await stream_.read();
      if (bytes.empty()) fail("ovs-vswitchd closed the connection");
      received_ += bytes;
    }
    std::string message = received_.substr(0, message_length(received_));
    received_.erase(0, message.size());
    if (type_of(message) != MessageType::echo_request) co_return message;
    message[1] = static_cast<char>(MessageType::echo_reply);
    co_await send(std::move(message));
  }
}

Task<bool> OpenFlowChannel::carry_out(std::string message, Deadline deadline,
                                      std::function<void(std::string_view)> on_reply) {
  stream_.close_at(deadline);
  co_await send(std::move(message.append(openflow_message(MessageType::barrier_request, {}))));
  bool refused = false;
  for (;;) {
    const std::string reply = co_await receive();
    if (type_of(reply) == MessageType::barrier_reply) break;
    refused |= type_of(reply) == MessageType::error;
    if (on_reply) on_reply(reply);
  }
  stream_.close_at(kNever);
  co_return !refused;
}

OpenFlowSession::OpenFlowSession(Loop& loop, std::string socket_path, const FlowMonitor& monitor,
                                 std::function<void()> on_news)
    : loop_(loop),
      socket_path_(std::move(socket_path)),
      request_(monitor.request()),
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
    co_await loop_.sleep(50ms);
  }
}

Task<> OpenFlowSession::stay_connected() {
  OpenFlowChannel channel(loop_);
  co_await channel.open(socket_path_);
  co_await channel.send(request_);
  number_ = ++sessions_;
  on_news_();
  for (;;) {
    const std::string message = co_await channel.receive();
    if (FlowMonitor::is_update(message)) on_news_();
  }
}

}  // namespace ovenbird::host
