#include <gmock/gmock.h>

#include "base/http_server.hpp"
#include "integration/kube/api.hpp"
#include "kube/watch.hpp"

namespace ovenbird::kube {
namespace {

using namespace support;
using ::testing::HasSubstr;

// A real server cannot be made to be busy on cue, so a stand-in gives these answers.
class BusyServer : public ::testing::Test {
 protected:
  Loop loop;
  std::vector<HttpReply> replies;  // The last one is repeated.
  std::vector<Deadline> arrivals;
  HttpServer server{loop, address(2), [this](std::string_view) {
                      arrivals.push_back(Clock::now());
                      return replies[std::min(arrivals.size(), replies.size()) - 1];
                    }};
  Client client{loop, {.server = {.url = "http://" + address(2).str()}}};
};

TEST_F(BusyServer, ARequestWaitsForAsLongAsItIsTold) {
  replies = {{.status = 429, .headers = {{"Retry-After", "1"}}}, {.status = 503}, {.body = R"({"a":"b"})"}};
  EXPECT_EQ(find_text(finish(loop, client.get("/")), {"a"}), "b");
  ASSERT_EQ(arrivals.size(), 3U);
  EXPECT_GE(arrivals[1] - arrivals[0], 1s);
  EXPECT_GE(arrivals[2] - arrivals[1], 200ms);
}

TEST_F(BusyServer, AReplyThatIsNoJsonIsBlamedOnTheServer) {
  replies = {{.body = "<h1>Sign in</h1>"}};
  EXPECT_THAT(error_of([&] { finish(loop, client.get("/")); }),
              HasSubstr("the API server's reply cannot be read: malformed JSON"));
}

TEST_F(BusyServer, ARequestGivesUpAndACreationIsNeverRepeated) {
  replies = {{.status = 502, .body = "<h1>Bad\ngateway</h1>"}};
  EXPECT_EQ(error_of([&] { finish(loop, client.create("/", {})); }),
            R"(the API server answered 502: "<h1>Bad\x0agateway</h1>")");
  EXPECT_EQ(arrivals.size(), 1U);
  EXPECT_THAT(error_of([&] { finish(loop, client.get("/")); }), HasSubstr("502"));
  EXPECT_EQ(arrivals.size(), 5U);
}

TEST_F(BusyServer, AWatchBacksOff) {
  replies = {
      {.status = 429, .headers = {{"Retry-After", "1"}}}, {.status = 503}, {.status = 200}, {.status = 503}};
  Items items;
  const Watch watch(client, kConfigMaps, items);
  ASSERT_TRUE(eventually(loop, [&] { return arrivals.size() == 4; }));
  EXPECT_GE(arrivals[1] - arrivals[0], 1s);
  EXPECT_GE(arrivals[2] - arrivals[1], 200ms);
  EXPECT_GE(arrivals[3] - arrivals[2], 400ms);
  EXPECT_FALSE(items.store.synced());
}

}  // namespace
}  // namespace ovenbird::kube
