#include "host/nftables_table.hpp"

#include <gtest/gtest.h>

namespace ovenbird::host {
namespace {

NftContent content_with(std::vector<std::string> ports, std::vector<std::string> ranges = {}) {
  return {{{"map", "ports", "type inet_service : ipv4_addr", std::move(ports)},
           {"set", "ranges", "type ipv4_addr; flags interval", std::move(ranges)}},
          "chain input {}"};
}

TEST(NftContent, NeedsNoCommandForTheSameElementsInAnotherOrder) {
  const NftContent before = content_with({"1 : 10.0.0.1", "2 : 10.0.0.2"});
  EXPECT_EQ(before.changes_to(content_with({"2 : 10.0.0.2", "1 : 10.0.0.1"})), "");
}

TEST(NftContent, DeletesAKeyBeforeItGetsAnotherValue) {
  const NftContent before = content_with({"1 : 10.0.0.1", "2 : 10.0.0.2"});
  EXPECT_EQ(before.changes_to(content_with({"1 : 10.0.0.1", "2 : 10.0.0.3"})),
            "delete element inet ovenbird ports { 2 }\nadd element inet ovenbird ports { 2 : 10.0.0.3 }\n");
}

TEST(NftContent, RefillsASetOfIntervals) {
  EXPECT_EQ(content_with({}, {"10.0.0.0/24"}).changes_to(content_with({}, {"10.0.0.0/16"})),
            "flush set inet ovenbird ranges\nadd element inet ovenbird ranges { 10.0.0.0/16 }\n");
}

TEST(NftContent, HasNoDifferenceForOtherChainsOrDeclarations) {
  const NftContent before = content_with({});
  NftContent other_chains = before;
  other_chains.chains = "chain output {}";
  NftContent other_type = before;
  other_type.sets[0].type = "type inet_service : ipv6_addr";
  EXPECT_EQ(before.changes_to(other_chains), std::nullopt);
  EXPECT_EQ(before.changes_to(other_type), std::nullopt);
}

}  // namespace
}  // namespace ovenbird::host
