#include "host/bridge_flows.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/stream.hpp"

namespace ovenbird::host {
namespace {

// An OpenFlow message begins with its version, its type, its length in two bytes, and an id in four.
constexpr std::size_t kHeaderSize = 8;
constexpr std::string_view kHello("\x05\x00\x00\x08\x00\x00\x00\x00", kHeaderSize);
constexpr char kEchoRequest = 2;
constexpr char kEchoReply = 3;

std::size_t message_length(const std::string& bytes) {
  if (bytes.size() < kHeaderSize) return kHeaderSize;
  return std::max<std::size_t>(
      kHeaderSize, static_cast<std::uint8_t>(bytes[2]) << 8 | static_cast<std::uint8_t>(bytes[3]));
}

}  // namespace

BridgeFlows::BridgeFlows(Loop& loop, std::string socket_path, std::function<void()> on_change)
    : loop_(loop), socket_path_(std::move(socket_path)), on_change_(std::move(on_change)) {
  loop_.spawn(run());
}

Task<> BridgeFlows::run() {
  for (;;) {
    try {
      co_await stay_connected();
    } catch (const Error& error) {
      log::debug("OpenFlow: {}", error.what());
    }
    if (std::exchange(session_, 0) != 0) on_change_();
    co_await loop_.sleep(100ms);
  }
}

Task<> BridgeFlows::stay_connected() {
  Stream stream(loop_);
  co_await stream.connect(socket_path_);
  co_await stream.write(std::string(kHello));
  std::string received;
  for (;;) {
    const std::string_view bytes = co_await stream.read();
    if (bytes.empty()) co_return;
    if (session_ == 0) {
      session_ = ++sessions_;
      on_change_();
    }
    received += bytes;
    while (received.size() >= message_length(received)) {
      std::string message = received.substr(0, message_length(received));
      received.erase(0, message.size());
      if (message[1] != kEchoRequest) continue;
      message[1] = kEchoReply;
      co_await stream.write(std::move(message));
    }
  }
}

Task<> BridgeFlows::replace(std::string flows) {
  const Command command{
      .arguments = {"ovs-ofctl", "--no-names", "--bundle", "replace-flows", "unix:" + socket_path_, "-"},
      .input = std::move(flows)};
  co_await loop_.offload([&command] { run_command(command); });
}

}  // namespace ovenbird::host
