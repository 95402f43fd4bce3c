#include "network/flows/flow_history.hpp"

#include <gmock/gmock.h>

#include "support/property.hpp"

namespace ovenbird::network {
namespace {

using support::below;

FlowEnd pod(const std::string& name_space, const std::string& name) {
  return {name_space, name, "deployment/" + name.substr(0, name.find('-')), FlowEnd::Kind::pod};
}

Flow drop(FlowEnd source, FlowEnd destination, int port) {
  return {.source = std::move(source),
          .destination = std::move(destination),
          .protocol = 6,
          .port = static_cast<std::uint16_t>(port),
          .cause = {"policy"}};
}

FlowCounts collected(const FlowHistory& history, const FlowFilter& filter, Second start = 0) {
  FlowCounts found;
  history.collect(filter, start, found);
  return found;
}

TEST(Timeline, NeverCountsTooFewAndKeepsTheTotal) {
  EXPECT_TRUE(support::holds([] {
    Timeline timeline;
    std::vector<std::pair<Second, std::uint32_t>> added;
    Second now = 1000;
    for (int left = 1 + below(60); left > 0; --left) {
      added.emplace_back(now += below(2) * below(900), 1 + below(5));
      timeline.add(now, added.back().second);
    }
    const auto exactly = [&](Second start) {
      FlowCount sum;
      for (const auto& [time, count] : added) sum += {time, time, time >= start ? count : 0};
      return sum;
    };
    RC_ASSERT(timeline.since(0) == exactly(0));
    RC_ASSERT(timeline.since(now) == exactly(now));
    RC_ASSERT(timeline.since(now + 1).count == 0U);
    const Second start = 1000 + below(static_cast<int>(now - 999));
    const FlowCount told = timeline.since(start);
    RC_ASSERT(told.count >= exactly(start).count);
    RC_ASSERT(told == exactly(told.first));
  }));
}

TEST(Timeline, TellsTheLastMinutesFromADayOfSteadyDrops) {
  Timeline timeline;
  constexpr Second kDay = 86'400;
  for (Second now = 10; now <= kDay; now += 10) timeline.add(now, 1);
  EXPECT_THAT(timeline.since(kDay - 299).count, ::testing::AllOf(::testing::Ge(30), ::testing::Le(300)));
}

TEST(FlowHistory, AScanPushesOutOnlyItsOwnFlows) {
  FlowHistory history(256);
  history.add(drop(pod("shop", "web-1"), pod("shop", "db-1"), 5432), 100, 3);
  for (int port = 1; port <= 2000; ++port) {
    history.add(drop(pod("lab", "scanner"), pod("shop", "db-1"), port), 200 + port, 1);
    // From the outside, each with another address.
    const FlowEnd stranger{.address = Subnet::from("198.18.0.0/16").at(port).address};
    history.add(drop(stranger, pod("lab", "door"), 22), 200 + port, 1);
    ASSERT_LE(history.size(), 256);
  }
  const FlowCounts kept = collected(history, {.pod = "web"});
  ASSERT_EQ(kept.size(), 1);
  EXPECT_EQ(kept.begin()->second, (FlowCount{100, 100, 3}));
  EXPECT_EQ(collected(history, {.pod = "scanner"}, 2200).size(), 1);
  EXPECT_GT(history.forgotten_until(), 2000);
}

TEST(FlowFilter, WantsThePodInTheNamespaceAtOneEnd) {
  const Flow flow = drop(pod("shop", "web-1"), pod("bank", "db-1"), 5432);
  for (const FlowFilter& filter : {FlowFilter(), {"shop"}, {"bank", "db"}, {"shop", "web-1"}})
    EXPECT_TRUE(filter.matches(flow)) << filter.name_space.str() << " " << filter.pod;
  for (const FlowFilter& filter : {FlowFilter{"lab"}, {"shop", "db"}, {"shop", "we"}, {.has_dropped = false}})
    EXPECT_FALSE(filter.matches(flow)) << filter.name_space.str() << " " << filter.pod;
}

}  // namespace
}  // namespace ovenbird::network
