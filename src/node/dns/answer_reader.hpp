#pragma once

#include <map>

#include "base/function_ref.hpp"
#include "base/task.hpp"
#include "host/dns_message.hpp"
#include "host/frames.hpp"

namespace ovenbird::node {

// Finds the DNS answers in the frames that go to pods, over UDP and TCP.
class AnswerReader {
 public:
  // Gives a barrier for an answer.
  using Learn = FunctionRef<std::int64_t(const host::DnsAnswer&)>;

  // The barrier that the frame has to wait for. Nothing if it has to be dropped: a segment that is ahead of
  // its stream would let the pod read an answer first, and is sent again.
  std::optional<std::int64_t> read(std::string_view frame, Deadline now, Learn learn);
  void forget_idle_streams(Deadline now);

 private:
  struct TcpStream {
    std::uint32_t next = 0;
    std::string unread;
    std::int64_t barrier = 0;
    Deadline last_used;
  };

  TcpStream& stream_of(const host::Segment& segment);

  // By the pod's end.
  std::map<SocketAddress, TcpStream> streams_;
};

}  // namespace ovenbird::node
