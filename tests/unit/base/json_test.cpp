#include "base/json.hpp"

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/json_reader.hpp"
#include "support/support.hpp"

namespace ovenbird {
namespace {

using namespace support;
using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::StartsWith;

TEST(JsonReader, VisitsWhatIsAskedForAndSkipsTheRest) {
  std::vector<std::string> seen;
  JsonParser().parse(
      R"({"skip":{"a":[1,{"a":"}"}]},"t\u0065xt":"\"\u00e9","list":[-1,null],"raw":{"b":[ 1]},"flag":true})",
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

}  // namespace
}  // namespace ovenbird
