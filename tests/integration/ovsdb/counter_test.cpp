// A column that other programs raise too.
#include <gtest/gtest.h>

#include "integration/ovsdb/rig.hpp"

namespace ovenbird::ovsdb {
namespace {

class SharedCounter : public ::testing::Test {
 protected:
  void SetUp() override {
    server.nbctl("init");
    ASSERT_TRUE(client.commit());
  }
  Rows at_least(std::int64_t number) const {
    Rows rows("counter");
    rows.amend(client.database.replica().find(nb::kGlobal)->id()).set("nb_cfg", number);
    return rows;
  }
  std::string number() const { return server.nbctl("get NB_Global . nb_cfg"); }

  Server server;
  Client client{server.socket()};
};

TEST_F(SharedCounter, IsRaisedWheneverItIsTooLowAndElseLeftAlone) {
  client.database.set(at_least(5));
  ASSERT_TRUE(client.commit());
  EXPECT_EQ(number(), "5");
  for (const auto& [edit, outcome] : {std::pair{"7", "7"}, std::pair{"2", "5"}}) {
    server.nbctl(fmt::format("set NB_Global . nb_cfg={}", edit));
    ASSERT_TRUE(client.settle());
    EXPECT_EQ(number(), outcome);
  }
}

TEST_F(SharedCounter, IsNotLoweredByATransactionThatAnotherOvertook) {
  Desired desired;
  Dirty dirty;
  desired.set(at_least(5), dirty);
  const std::string operations =
      diff(desired, client.database.replica(), dirty, [](const Symbol&) { return true; }).operations;
  server.nbctl("set NB_Global . nb_cfg=7");
  EXPECT_FALSE(server.transact(operations.substr(1)).contains("error"));
  EXPECT_EQ(number(), "7");
}

}  // namespace
}  // namespace ovenbird::ovsdb
