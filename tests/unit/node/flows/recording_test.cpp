#include <gmock/gmock.h>

#include "host/connection_table.hpp"
#include "node/flows/drop_metrics.hpp"
#include "node/flows/flood_detector.hpp"
#include "support/support.hpp"

namespace ovenbird::node {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

IpAddress numbered(int number) { return Subnet::from("10.244.0.0/16").at(number).address; }

// One packet for each number, all at one time.
std::vector<Flood> floods_in(FloodDetector& detector, int count, FunctionRef<DroppedPacket(int)> packet,
                             Deadline now = {}) {
  std::vector<Flood> found;
  for (int at = 0; at < count; ++at) append(found, detector.count(packet(at), now));
  return found;
}

DroppedPacket between(int source, int destination) {
  return {.seen = {numbered(source), {numbered(destination)}}};
}

TEST(FloodDetector, BlamesOneSourceAndNotItsTarget) {
  FloodDetector detector;
  EXPECT_THAT(floods_in(detector, 1000, [](int) { return between(1, 2); }),
              ElementsAre(Flood{Flood::By::source, numbered(1)}));
}

TEST(FloodDetector, BlamesTheTargetOfManySources) {
  FloodDetector detector;
  EXPECT_THAT(floods_in(detector, 1000, [](int at) { return between(10 + at, 2); }),
              ElementsAre(Flood{Flood::By::destination, numbered(2)}));
}

TEST(FloodDetector, BlamesThePortAndNotTheAddressThatItHasForged) {
  FloodDetector detector;
  const auto forged = [](int at) {
    return DroppedPacket{.point = DropPoint::port_security, .seen = between(1, at).seen, .in_port = 7};
  };
  EXPECT_THAT(floods_in(detector, 1000, forged),
              ElementsAre(Flood{Flood::By::port, IpAddress(Family::v4), 7}));
}

TEST(FloodDetector, ThinsOutACrowdInWhichNobodyStandsOut) {
  FloodDetector detector;
  EXPECT_THAT(floods_in(detector, 2400, [](int at) { return between(at % 40, at); }), IsEmpty());
  EXPECT_EQ(detector.count(between(999, 1), Deadline() + 5s).size(), 40);
}

TEST(FloodDetector, LeavesSteadyDropsAlone) {
  FloodDetector detector;
  for (int second = 0; second < 60; ++second)
    EXPECT_THAT(
        floods_in(detector, 10, [](int) { return between(1, 2); }, Deadline() + second * 1s), IsEmpty());
}

TEST(DropFlows, AmendOnlyWhereAPacketEndsAndOnlyOnce) {
  constexpr int kAclAction = 53;
  constexpr int kResubmit = 14;
  const std::string once = amend({.table = kAclAction, .priority = 1000, .cookie = 9});
  ASSERT_EQ(host::type_of(once), host::MessageType::flow_mod);
  constexpr std::size_t kActionsAt = 64;
  EXPECT_EQ(amend({.table = kAclAction, .actions = std::string_view(once).substr(kActionsAt)}), "");
  EXPECT_EQ(amend({.table = kAclAction, .actions = host::nicira_action(kResubmit, "")}), "");
  EXPECT_EQ(amend({.table = kAclAction, .actions = host::controller_action(1)}), "");
  EXPECT_EQ(amend({.is_removed = true, .table = kAclAction}), "");
}

TEST(OpenFlowFields, AreFoundWithoutTheirMask) {
  const std::string state = host::big_endian(host::kNew, 4);
  const std::string fields =
      host::oxm_eth_type(Family::v4) + host::oxm(host::Field::ct_state, state, host::big_endian(0xff, 4));
  EXPECT_EQ(host::find_field(fields, host::Field::ct_state), state);
  EXPECT_EQ(host::find_field(fields, host::Field::reg0), "");
}

TEST(DropMetrics, HaveABoundedNumberOfSeries) {
  DropMetrics metrics;
  const auto add = [&](const std::string& name_space, int policy, network::Second now) {
    metrics.add(name_space, {"policy", fmt::format("NetworkPolicy/p{}", policy)}, 1, now);
  };
  for (int at = 0; at < 100; ++at) add("shop", at, 0);
  EXPECT_THAT(render_metrics(), HasSubstr(R"-({namespace="shop",policy="(other)",reason="policy"} 84)-"));
  for (int at = 0; at < 1000; ++at) add(fmt::format("n{}", at), 0, 0);
  EXPECT_EQ(support::count(render_metrics(), "ovenbird_drops_total{"), 257);
  add("late", 0, 4000);
  EXPECT_THAT(render_metrics(), HasSubstr(R"(namespace="late")"));
  EXPECT_THAT(render_metrics(), Not(HasSubstr(R"(namespace="shop")")));
}

TEST(ConnectionTable, IsReadFromOpenVswitchsListing) {
  const std::string_view listing =
      R"-("tcp,orig=(src=10.0.0.3,dst=10.96.0.1,sport=4000,dport=80),reply=(src=10.0.1.4,dst=10.0.0.3,sport=8080,)-"
      R"-(dport=4000),zone=7,mark=2,protoinfo=(state=SYN_SENT)\nicmpv6,orig=(src=fd00::3,dst=fd00::4,id=9,type=128,)-"
      R"-(code=0),reply=(src=fd00::4,dst=fd00::3,id=9,type=129,code=0),zone=8\n")-";
  std::vector<host::TrackedConnection> found;
  host::read_listed_connections(listing, [&](const host::TrackedConnection& each) { found.push_back(each); });
  const auto at = IpAddress::from;
  EXPECT_THAT(found,
              ElementsAre(
                  host::TrackedConnection{
                      7, {at("10.0.0.3"), {at("10.96.0.1"), 80}, 6}, 4000, {at("10.0.1.4"), 8080}, 2, true},
                  host::TrackedConnection{8, {at("fd00::3"), {at("fd00::4")}, 58}, 0, {at("fd00::4")}}));
}

}  // namespace
}  // namespace ovenbird::node
