#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>

#include "base/files.hpp"
#include "base/process.hpp"
#include "support/support.hpp"

namespace ovenbird {
namespace {

using namespace support;
using ::testing::HasSubstr;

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
  const std::string output = run_command(
      {{"sh", "-c", R"(printf '%s ' "$0" $KEPT $GIVEN; cat)", "$a *"}, {{"GIVEN", "new"}}, input});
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

}  // namespace
}  // namespace ovenbird
