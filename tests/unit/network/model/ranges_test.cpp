#include "network/model/ranges.hpp"

#include <gmock/gmock.h>

#include <random>

namespace ovenbird::network {
namespace {

std::vector<Subnet> random_parts(const Subnet& range, std::mt19937& random) {
  std::vector<Subnet> parts(random() % 12);
  for (Subnet& part : parts)
    part = Subnet{range.at(random() % 256).address, static_cast<std::uint8_t>(range.length + random() % 9)}
               .network();
  return parts;
}

TEST(Ranges, MergingAndSubtractingKeepExactlyTheirAddresses) {
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const Subnet range = Subnet::from(round % 2 == 0 ? "192.0.2.0/24" : "2001:db8::/120");
    const std::vector<Subnet> holes = random_parts(range, random);
    const std::vector<Subnet> rest = subtract(range, holes);
    const std::vector<Subnet> few = merged(holes);
    for (int offset = -1; offset <= 256; ++offset) {
      const IpAddress address = offset < 0 ? IpAddress(range.family()) : range.address.plus(offset);
      ASSERT_EQ(any_contains(rest, address), range.contains(address) && !any_contains(holes, address));
      ASSERT_EQ(covers(few, address), any_contains(holes, address));
    }
    // Both are the fewest, and there is one way to be that.
    ASSERT_EQ(subtract(range, rest), few);
  }
}

TEST(Ranges, FamiliesStayApart) {
  const std::vector all = {Subnet::everything(Family::v4), Subnet::everything(Family::v6)};
  EXPECT_EQ(merged({Subnet::from("::/1"), Subnet::from("128.0.0.0/1"), Subnet::from("8000::/1"),
                    Subnet::from("0.0.0.0/1")}),
            all);
  EXPECT_EQ(subtract(all[1], {all[0]}), std::vector{all[1]});
}

TEST(Ranges, SubtractingStopsWhereItIsTold) {
  EXPECT_EQ(subtract(Subnet::everything(Family::v6), {Subnet::from("::1/128")}, 10).size(), 10);
}

TEST(Ranges, MasksCoverEachPortOfTheRangesOnce) {
  std::mt19937 random(2);
  for (int round = 0; round < 12; ++round) {
    std::vector<PortRange> ranges(1 + random() % 5);
    for (PortRange& range : ranges) {
      const std::array<std::uint16_t, 4> ends = {0, 65535, static_cast<std::uint16_t>(random()),
                                                 static_cast<std::uint16_t>(random())};
      const auto [first, last] = std::minmax(ends[random() % 4], ends[1 + random() % 3]);
      range = {kProtocols[random() % 2], first, last};
    }
    const std::vector<MaskedPort> masks = masked_ports(merged(ranges), Protocol::tcp);
    for (int port = 0; port <= 65535; ++port) {
      const bool is_in = std::ranges::any_of(ranges, [&](const PortRange& range) {
        return range.protocol == Protocol::tcp && range.first <= port && port <= range.last;
      });
      ASSERT_EQ(
          std::ranges::count_if(masks, [&](MaskedPort each) { return (port & each.mask) == each.value; }),
          is_in ? 1 : 0);
    }
  }
}

}  // namespace
}  // namespace ovenbird::network
