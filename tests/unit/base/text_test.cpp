#include "base/text.hpp"

#include <gmock/gmock.h>

#include "base/digest.hpp"
#include "base/symbol.hpp"
#include "base/timestamp.hpp"

namespace ovenbird {
namespace {

using ::testing::ElementsAre;

using namespace std::chrono_literals;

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

}  // namespace
}  // namespace ovenbird
