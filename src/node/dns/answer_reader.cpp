#include "node/dns/answer_reader.hpp"

namespace ovenbird::node {
namespace {

constexpr std::ptrdiff_t kStreamsPerAddress = 64;
constexpr auto kLongestIdle = 2min;

std::int64_t learn_from(std::string_view message, AnswerReader::Learn learn) {
  const std::optional<host::DnsAnswer> answer = host::DnsAnswer::parse(message);
  return answer ? learn(*answer) : 0;
}

}  // namespace

std::optional<std::int64_t> AnswerReader::read(std::string_view frame, Deadline now, Learn learn) {
  const std::optional<host::Segment> segment = host::Segment::parse(frame);
  if (!segment) return 0;
  if (segment->protocol == Protocol::udp) return learn_from(segment->payload, learn);
  if (segment->payload.empty() && !segment->is_syn) return 0;

  TcpStream& stream = stream_of(*segment);
  const std::uint32_t start = segment->sequence + (segment->is_syn ? 1 : 0);
  if (segment->is_syn) stream = {.next = start};
  stream.last_used = now;
  const auto seen = static_cast<std::int32_t>(stream.next - start);
  if (seen < 0) return std::nullopt;
  const std::string_view news = segment->payload.substr(std::min<std::size_t>(seen, segment->payload.size()));
  stream.unread += news;
  stream.next += news.size();
  while (const std::optional<std::string> message = host::take_dns_message(stream.unread))
    stream.barrier = std::max(stream.barrier, learn_from(*message, learn));
  return stream.barrier;
}

// One whose beginning was not seen is taken to be between two messages.
AnswerReader::TcpStream& AnswerReader::stream_of(const host::Segment& segment) {
  if (TcpStream* known = lookup(streams_, segment.destination)) return *known;
  const IpAddress& pod = segment.destination.address;
  const std::ranges::subrange own(streams_.lower_bound({pod}), streams_.upper_bound({pod, UINT16_MAX}));
  if (std::ranges::distance(own) >= kStreamsPerAddress)
    streams_.erase(std::ranges::min_element(own, {}, [](const auto& each) { return each.second.last_used; }));
  return streams_[segment.destination] = {.next = segment.sequence};
}

void AnswerReader::forget_idle_streams(Deadline now) {
  std::erase_if(streams_, [&](const auto& each) { return each.second.last_used + kLongestIdle < now; });
}

}  // namespace ovenbird::node
