
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/http_server.hpp"
#include "base/json.hpp"
#include "base/json_reader.hpp"
#include "base/metrics.hpp"
#include "base/process.hpp"
#include "base/stream.hpp"
#include "base/symbol.hpp"
#include "base/timestamp.hpp"
#include "support/property.hpp"
#include "support/support.hpp"

namespace ovenbird {
namespace {

using namespace testing;
using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

IpAddress any_address() {
  std::vector<std::uint8_t> bytes(below(2) == 0 ? 4 : 16);
  for (std::uint8_t& byte : bytes) byte = below(3) == 0 ? 0 : below(256);
  return *IpAddress::from_bytes(bytes);
}

TEST(Addresses, AreWrittenInTheirShortestForm) {
  EXPECT_EQ(IpAddress::from("FD00:0:0:0::0001").str(), "fd00::1");
  EXPECT_EQ(IpAddress::from("fd00::1").with_port(80), "[fd00::1]:80");
  EXPECT_EQ(Subnet::from("10.1.2.3/20").network().str(), "10.1.0.0/20");
}

TEST(Addresses, RefuseWhatIsNotExactlyOne) {
  for (const std::string& text : {""s, "10.0.0"s, "10.0.0.256"s, "010.0.0.1"s, " 10.0.0.1"s, "10.0.0.1\0x"s,
                                  "fe80::1%eth0"s, std::string(100, '1')}) {
    EXPECT_FALSE(IpAddress::parse(text)) << text;
  }
  for (const char* text : {"10.0.0.0", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-1", "::/129", "10.0.0.0/8/8"})
    EXPECT_FALSE(Subnet::parse(text)) << text;
  for (const char* text : {"10.0.0.1", "10.0.0.1:0", "10.0.0.1:65536", "::1:80", "[10.0.0.1]:80", ":80"})
    EXPECT_FALSE(SocketAddress::parse(text)) << text;
  for (const char* text : {"0a:58:00:00:00", "0a-58-00-00-00-01", "0a:58:00:00:00:0g"})
    EXPECT_FALSE(Mac::parse(text)) << text;
}

TEST(Addresses, SurviveTheirText) {
  EXPECT_TRUE(holds([] {
    const SocketAddress socket{any_address(), static_cast<std::uint16_t>(1 + below(65535))};
    RC_ASSERT(SocketAddress::parse(socket.str()) == socket);
    const Mac mac = Mac::for_address(socket.address);
    RC_ASSERT(Mac::parse(mac.str()) == mac);
  }));
}

TEST(Addresses, CarryAndWrapWhenAddedTo) {
  EXPECT_EQ(IpAddress::from("10.0.255.255").plus(1).str(), "10.1.0.0");
  EXPECT_EQ(IpAddress::from("255.255.255.255").plus(2).str(), "0.0.0.1");
  EXPECT_EQ(IpAddress::from("fd00:0:0:ffff::").plus(2, 64).str(), "fd00:0:1:1::");
}

TEST(Addresses, KnowTheirScope) {
  for (const char* text : {"169.254.0.1", "febf::1"}) EXPECT_TRUE(IpAddress::from(text).is_link_local());
  for (const char* text : {"127.1.2.3", "::1"}) EXPECT_TRUE(IpAddress::from(text).is_loopback());
  for (const char* text : {"239.0.0.1", "ff02::1"}) EXPECT_TRUE(IpAddress::from(text).is_multicast());
  for (const char* text : {"240.0.0.1", "fec0::1", "7f00::"}) {
    const IpAddress address = IpAddress::from(text);
    EXPECT_FALSE(address.is_link_local() || address.is_loopback() || address.is_multicast()) << text;
  }
}

TEST(Subnets, HoldExactlyTheirOwnRange) {
  EXPECT_TRUE(holds([] {
    const IpAddress address = any_address();
    const int bits = address_bits(address.family());
    const Subnet subnet{address, static_cast<std::uint8_t>(bits - below(std::min(bits, 63)))};
    RC_ASSERT(subnet.contains(subnet.at(0).address));
    RC_ASSERT(subnet.contains(subnet.at(subnet.size() - 1).address));
    RC_ASSERT(!subnet.overlaps(subnet.at(subnet.size())));
    RC_ASSERT(Subnet::host(address).overlaps(subnet));
  }));
  EXPECT_FALSE(Subnet::everything(Family::v4).overlaps(Subnet::everything(Family::v6)));
}

TEST(Macs, FollowOvnKubernetes) {
  EXPECT_EQ(Mac::for_address(IpAddress::from("10.244.1.3")).str(), "0a:58:0a:f4:01:03");
  // The start of `printf fd00::1 | sha256sum`.
  EXPECT_EQ(Mac::for_address(IpAddress::from("fd00::1")).str(), "0a:58:cb:2a:2b:4d");
}

TEST(Text, IsSplitAndTrimmed) {
  EXPECT_THAT(split(" a, b\r\n,, ,c", ','), ElementsAre("a", "b", "c"));
  EXPECT_EQ(trim(" \t\r\n"), "");
}

TEST(Text, NumbersAreWholeAndInRange) {
  EXPECT_EQ(parse_integer("10", 1, 10), 10);
  for (const char* text : {"", "0", "11", "5 ", "+5", "5.0", "0x5", "99999999999999999999"})
    EXPECT_FALSE(parse_integer(text, 1, 10)) << text;
}

TEST(Text, IsMadeSafeForMessagesAndUrls) {
  EXPECT_EQ(quote("a\n\x1b\xff"), R"("a\x0a\x1b\xff")");
  EXPECT_EQ(quote(std::string(500, 'a')), '"' + std::string(120, 'a') + "...\"");
  EXPECT_EQ(url_escape("a/b=c&d e~é"), "a%2Fb%3Dc%26d%20e~%C3%A9");
}

TEST(Text, Base64MayBeWrapped) {
  EXPECT_EQ(base64_decode("aGVs\r\nbG8="), "hello");
  for (const char* text : {"a", "a*==", "-----BEGIN"}) EXPECT_FALSE(base64_decode(text)) << text;
}

TEST(Timestamps, HonourZonesAndExtremes) {
  const auto time = parse_timestamp("2024-02-29T23:30:00.5-01:00");
  ASSERT_TRUE(time);
  EXPECT_EQ(format_timestamp(*time + 7us), "2024-03-01T00:30:00.000007Z");
  EXPECT_EQ(parse_timestamp("9999-12-31T23:59:59Z"), Timestamp::max());
  EXPECT_EQ(parse_timestamp("0001-01-01T00:00:00Z"), Timestamp());
  for (const char* text : {"", "2024-02-29", "2024-02-29T23:30:00", "2024-02-29T23:30:00Zx"})
    EXPECT_FALSE(parse_timestamp(text)) << text;
}

TEST(JsonReader, VisitsWhatIsAskedForAndSkipsTheRest) {
  std::vector<std::string> seen;
  JsonParser().parse(R"({"skip":{"a":[1,{"a":"}"}]},"t\u0065xt":"\"\u00e9","list":[-1,null],"raw":{"b":[ 1]},"flag":true})",
                     [&](JsonValue root) {
                       root.fields([&](std::string_view name, JsonValue value) {
                         if (name == "text") seen.emplace_back(value.text());
                         if (name == "raw") seen.emplace_back(value.source());
                         if (name == "flag" && value.boolean()) seen.emplace_back("yes");
                         if (name == "list")
                           value.elements([&](JsonValue item) { seen.push_back(std::to_string(item.integer())); });
                       });
                     });
  EXPECT_THAT(seen, ElementsAre("\"é", "-1", "0", R"({"b":[ 1]})", "yes"));
}

TEST(JsonReader, RefusesBadInputAndStaysUsable) {
  JsonParser parser;
  std::string text;
  const auto read = [&](const std::string& document) {
    return error_of([&] {
      parser.parse(document, [&](JsonValue root) { root.field("a", [&](JsonValue a) { text = a.text(); }); });
    });
  };
  EXPECT_EQ(read(R"({"a":1})"), "expected a string");
  EXPECT_EQ(read("[]"), "expected an object");
  EXPECT_EQ(read("1"), "expected a JSON object or array");
  for (const char* document : {"", "{", R"({"a":"x)", R"({"a" "x"})", "{\"a\":\"\xff\"}", R"({"b":[[})"})
    EXPECT_THAT(read(document), StartsWith("malformed JSON")) << document;
  for (const std::string& value : {std::string(kMebibyte, 'x'), "small"s}) {
    EXPECT_EQ(read(R"({"a":")" + value + "\"}"), "no error");
    EXPECT_TRUE(text == value);
  }
}

TEST(JsonTree, TellsAMissingValueFromAWrongOne) {
  const json::object root = parse_object(R"({"a":{"b":1,"c":null}})");
  EXPECT_EQ(find_integer(root, {"a", "b"}), 1);
  EXPECT_EQ(find_text(root, {"a", "c", "d"}), "");
  EXPECT_EQ(error_of([&] { find_text(root, {"a", "b"}); }), "a.b must be a string");
  EXPECT_THAT(error_of([] { parse_object(std::string(10000, '[')); }), StartsWith("malformed JSON"));
}

TEST(Symbols, AreStoredOnceAndFreedWithTheLastUse) {
  const std::size_t before = Symbol::table_size();
  {
    std::vector<Symbol> symbols{"b", "a", "b", ""};
    EXPECT_EQ(Symbol::table_size(), before + 2);
    std::ranges::sort(symbols);
    EXPECT_EQ(join(symbols, ","), ",a,b,b");
    symbols[1] = symbols[2];
    EXPECT_EQ(Symbol::table_size(), before + 1);
  }
  EXPECT_EQ(Symbol::table_size(), before);
}

TEST(Files, AreReplacedOnlyWhenTheyDiffer) {
  const Folder folder;
  const auto inode_after = [&](const char* content) {
    struct stat status{};
    stat(folder.write("file", content).c_str(), &status);
    return status.st_ino;
  };
  const auto first = inode_after("one");
  EXPECT_EQ(inode_after("one"), first);
  EXPECT_NE(inode_after("two"), first);
  EXPECT_EQ(read_file(folder / "file"), "two");
  EXPECT_THAT(error_of([&] { read_file(folder / "file", 2); }), HasSubstr("larger than the limit"));
}

std::string shell_error(const char* script, std::chrono::seconds timeout = 30s) {
  return error_of([&] { run_command({.arguments = {"sh", "-c", script}, .timeout = timeout}); });
}

TEST(Programs, GetTheirArgumentsEnvironmentAndInput) {
  const Variable kept("KEPT", "kept");
  const Variable replaced("GIVEN", "old");
  const std::string input(kMebibyte, 'x');
  const std::string output =
      run_command({{"sh", "-c", R"(printf '%s ' "$0" $KEPT $GIVEN; cat)", "$a *"}, {{"GIVEN", "new"}}, input});
  EXPECT_TRUE(output == "$a * kept new " + input);
}

TEST(Programs, FailWithTheirReason) {
  EXPECT_EQ(shell_error("echo one >&2; echo two >&2; exit 3"), "sh exited with status 3: one; two");
  EXPECT_EQ(shell_error("kill -9 $$"), "sh died of signal 9");
  EXPECT_EQ(error_of([] { run_command({{"/no/such"}}); }), "cannot run /no/such: No such file or directory");
}

TEST(Programs, AreStoppedAtTheLimits) {
  EXPECT_THAT(shell_error("exec sleep 20", 1s), HasSubstr("did not finish"));
  EXPECT_THAT(shell_error("exec sleep 20 >&- 2>&-", 1s), HasSubstr("did not finish"));
  EXPECT_THAT(shell_error("exec cat /dev/zero"), HasSubstr("64 MiB"));
}

TEST(Programs, MayLeaveAnAgentBehindThatHoldsTheirStreams) {
  const std::string agent = run_command({.arguments = {"sh", "-c", "sleep 20 & echo $!"}, .timeout = 10s});
  EXPECT_EQ(kill(std::stoi(agent), SIGKILL), 0);
}

TEST(Programs, DoNotInheritTheLoopsIgnoredSigpipe) {
  const Loop loop;
  EXPECT_EQ(shell_error("kill -PIPE $$"), "sh died of signal 13");
}

TEST(Loops, CarryAFailureBackFromABlockingCall) {
  Loop loop;
  EXPECT_EQ(error_of([&] { finish(loop, loop.offload([] { fail("from afar"); })); }), "from afar");
}

TEST(Loops, ATriggerMergesRequests) {
  Loop loop;
  Trigger trigger(loop);
  trigger.pull();
  trigger.pull();
  EXPECT_TRUE(finish(loop, trigger.wait()));
  EXPECT_FALSE(finish(loop, trigger.wait(after(1ms))));
}

TEST(Loops, BackoffDoublesUpToItsLimit) {
  Backoff backoff(1s, 5s);
  for (const Duration longest : {1s, 2s, 4s, 5s, 5s}) {
    const Duration delay = backoff.next();
    EXPECT_TRUE(delay >= longest / 2 && delay <= longest);
  }
  backoff.reset();
  EXPECT_LE(backoff.next(), 1s);
}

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
