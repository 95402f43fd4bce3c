#pragma once

#include "base/log.hpp"
#include "host/openflow.hpp"
#include "node/flows/flood_detector.hpp"

namespace ovenbird::node {

// Gets copies of the packets that br-int drops, as many as the meters pass. The packets themselves are gone
// by then.
class DropTap {
 public:
  // `on_skipped` is told how many drops no copy has come for.
  DropTap(Loop& loop, std::string socket_path, std::function<void(const DroppedPacket&)> on_drop,
          std::function<void(std::uint64_t)> on_skipped);

  // Why drops are not recorded just now, or nothing.
  const std::string& problem() const { return last_error_.cause(); }

 private:
  Task<> run();
  Task<> receive(std::shared_ptr<host::OpenFlowChannel> channel);
  void on_message(std::string_view message);
  Task<> keep_up(host::OpenFlowChannel& control);
  Task<> install(host::OpenFlowChannel& control);
  Task<> read_meters(host::OpenFlowChannel& control);

  Loop& loop_;
  std::string socket_path_;
  std::function<void(const DroppedPacket&)> on_drop_;
  std::function<void(std::uint64_t)> on_skipped_;
  Signal news_{loop_};
  bool is_connected_ = false;
  bool is_installed_ = false;
  std::string outgoing_;
  FloodDetector floods_;
  std::uint32_t throttles_ = 0;

  // Since the meters were made.
  struct Tally {
    std::uint64_t received = 0;
    host::MeterCounts meters;
    std::uint64_t lost = 0;
  } tally_;
  Deadline read_meters_at_ = kNever;
  log::LastError last_error_{"recording drops"};
};

}  // namespace ovenbird::node
