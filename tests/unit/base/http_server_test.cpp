#include "base/http_server.hpp"

#include <gmock/gmock.h>

#include "base/health.hpp"
#include "base/metrics.hpp"
#include "base/stream.hpp"
#include "support/support.hpp"

namespace ovenbird {
namespace {

using namespace support;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Http : public ::testing::Test {
 protected:
  Stream connect() {
    Stream stream(loop);
    finish(loop, stream.connect(address));
    return stream;
  }
  // All that the server sends before it hangs up.
  std::string rest_of(Stream& stream) {
    std::string reply;
    error_of([&] {
      for (std::string_view part; !(part = finish(loop, stream.read())).empty();) reply += part;
    });
    return reply;
  }
  std::string ask(std::initializer_list<std::string> pieces) {
    Stream stream = connect();
    for (const std::string& piece : pieces) {
      finish(loop, stream.write(piece));
      finish(loop, loop.sleep(1ms));
    }
    return rest_of(stream);
  }
  std::string get(const std::string& path) { return ask({"GET " + path + " HTTP/1.1\r\nHost: a\r\n\r\n"}); }

  Loop loop;
  SocketAddress address{IpAddress::from(own_address()), 19410};
  std::string reason;
  std::optional<HttpServer> server{std::in_place, loop, address, health_handler([this] { return reason; })};
};

TEST_F(Http, ServesProbesAndMetrics) {
  EXPECT_THAT(get("/readyz?verbose"), StartsWith("HTTP/1.1 200 OK\r\n"));
  reason = "no database";
  EXPECT_THAT(get("/readyz"), AllOf(StartsWith("HTTP/1.1 503"), EndsWith("\r\n\r\nno database\n")));
  EXPECT_THAT(get("/healthz"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(get("/"), StartsWith("HTTP/1.1 404"));
  Counter("test_total", "For a test.", {{"a", "b"}}).increment();
  EXPECT_THAT(get("/metrics"), HasSubstr("test_total{a=\"b\"} 1"));
}

TEST_F(Http, TakesARequestInPiecesAndSendsNoBodyForHead) {
  EXPECT_THAT(ask({"HE", "AD /healthz HTTP/1.0\r", "\nA: b\r\n\r", "\n"}),
              AllOf(HasSubstr("Content-Length: 3\r\n"), EndsWith("\r\n\r\n")));
}

TEST_F(Http, HangsUpOnNonsenseAndServesOthersMeanwhile) {
  const Stream idle = connect();
  EXPECT_EQ(ask({"\x16\x03\x01 not HTTP\r\n\r\n"}), "");
  EXPECT_EQ(get("/" + std::string(20000, 'a')), "");
  EXPECT_THAT(get("/healthz"), StartsWith("HTTP/1.1 200"));
}

TEST_F(Http, HangsUpOnAClientThatSaysNothing) { EXPECT_EQ(ask({}), ""); }

TEST_F(Http, HoldsItsPortUntilItIsDestroyed) {
  const auto listen = [&] { return error_of([&] { const HttpServer second(loop, address, {}); }); };
  EXPECT_EQ(listen(), "cannot listen on " + address.str() + ": Address already in use");
  server.reset();
  EXPECT_EQ(listen(), "no error");
}

}  // namespace
}  // namespace ovenbird
