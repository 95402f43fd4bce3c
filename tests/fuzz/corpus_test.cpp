#include <gtest/gtest.h>

#include <filesystem>

#include "base/files.hpp"
#include "fuzz/parsers.hpp"

namespace ovenbird::fuzz {
namespace {

class Corpus : public ::testing::TestWithParam<const char*> {};

// Files named good-* are where the fuzzer starts from. The others once broke their parser.
TEST_P(Corpus, BreaksNoParser) {
  int accepted = 0;
  for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path(CORPUS) / GetParam())) {
    SCOPED_TRACE(file.path());
    const bool is_accepted = try_parser(GetParam(), read_file(file.path()));
    EXPECT_TRUE(is_accepted || !file.path().filename().string().starts_with("good-"));
    accepted += is_accepted ? 1 : 0;
  }
  EXPECT_GT(accepted, 0);
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Corpus,
                         ::testing::Values("watch-stream", "json-rpc", "cni-request", "annotation",
                                           "raft-member", "target-kubeconfig", "dns-frame", "openflow",
                                           "flow-text", "manifests", "networks", "clouds-file"));

}  // namespace
}  // namespace ovenbird::fuzz
