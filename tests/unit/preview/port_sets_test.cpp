#include "preview/port_sets.hpp"

#include <gtest/gtest.h>

#include "support/property.hpp"

namespace ovenbird::preview {
namespace {

using support::below;

TEST(PortSets, AgreeWithEachPortsOwnAnswer) {
  constexpr std::array<std::uint16_t, 8> kPorts = {1, 2, 3, 4, 5, 6, 65534, 65535};
  EXPECT_TRUE(support::holds([&] {
    PortSets sets;
    const auto any_set = [&] {
      std::vector<network::PortRange> ranges;
      for (int left = below(5); left > 0; --left) {
        const int first = below(8);
        ranges.push_back({kProtocols.at(below(2)), kPorts.at(first), kPorts.at(first + below(8 - first))});
      }
      return sets.of(ranges);
    };
    const PortSets::Id one = any_set();
    const PortSets::Id other = any_set();
    for (const Protocol protocol : kProtocols) {
      for (const std::uint16_t port : kPorts) {
        const auto has = [&](PortSets::Id set) { return sets.has(set, protocol, port); };
        RC_ASSERT(has(sets.without(one, other)) == (has(one) && !has(other)));
        RC_ASSERT(has(sets.both(one, other)) == (has(one) && has(other)));
        RC_ASSERT(has(sets.either(one, other)) == (has(one) || has(other)));
      }
    }
    RC_ASSERT(sets.either(one, other) == sets.either(other, one));
  }));
}

}  // namespace
}  // namespace ovenbird::preview
