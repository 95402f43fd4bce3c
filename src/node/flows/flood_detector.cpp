#include "node/flows/flood_detector.hpp"

namespace ovenbird::node {
namespace {

// The counts are of copies in one period.
constexpr auto kFloodPeriod = 5s;
constexpr std::uint32_t kMostOfSource = 100;
constexpr std::uint32_t kMostToDestination = 250;
// With that many the meter is nearly used up, even if it is by so many sources that none stands out.
constexpr std::uint32_t kCrowded = 2000;
constexpr std::uint32_t kMostOfSourceInCrowd = 10;
constexpr std::size_t kMostOfCrowd = 50;

}  // namespace

std::vector<Flood> FloodDetector::count(const DroppedPacket& packet, Deadline now) {
  std::vector<Flood> found;
  if (now >= period_ends_) {
    found = end_period();
    period_ends_ = now + kFloodPeriod;
  }
  const Flood origin = packet.point == DropPoint::port_security
                           ? Flood{Flood::By::port, IpAddress(packet.seen.source.family()), packet.in_port}
                           : Flood{Flood::By::source, packet.seen.source};
  const std::uint32_t of_origin = ++counts_[origin];
  if (of_origin == kMostOfSource) found.push_back(origin);
  // What is still on its way from a known flood says nothing of others.
  if (of_origin >= kMostOfSource) return found;
  ++total_;
  const Flood target{Flood::By::destination, packet.seen.destination.address};
  if (++counts_[target] == kMostToDestination) found.push_back(target);
  return found;
}

std::vector<Flood> FloodDetector::end_period() {
  const auto counts = std::exchange(counts_, {});
  if (std::exchange(total_, 0) < kCrowded) return {};
  std::vector<Flood> crowd;
  for (const auto& [flood, count] : counts) {
    if (flood.by != Flood::By::destination && count > kMostOfSourceInCrowd && count < kMostOfSource)
      crowd.push_back(flood);
  }
  std::ranges::stable_sort(crowd, std::greater(), [&](const Flood& each) { return counts.at(each); });
  crowd.resize(std::min(crowd.size(), kMostOfCrowd));
  return crowd;
}

}  // namespace ovenbird::node
