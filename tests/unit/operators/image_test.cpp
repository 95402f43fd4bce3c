#include "operators/ovn/image.hpp"

#include <gtest/gtest.h>

namespace ovenbird::operators::ovn {
namespace {

constexpr const char* kOwnImage = "registry.test/ovenbird:0.2.0";

bool stays(const char* running, const char* offered, bool is_inherited) {
  return has_to_stay({running, is_inherited}, {.ovn_image = offered, .member_image = kOwnImage});
}

TEST(OvnImage, WhereBothReleasesAreKnownTheNewerRuns) {
  for (const bool is_inherited : {false, true}) {
    EXPECT_TRUE(stays("ghcr.io/c5c3/ovn:26.03.2", kOwnImage, is_inherited));
    EXPECT_TRUE(stays("a:5000/ovn:v25.09-1@sha256:0", "ovn:25.03", is_inherited));
    EXPECT_TRUE(stays(kOwnImage, "ovn:24.09", is_inherited));
    EXPECT_FALSE(stays("ovn:24.09.1", kOwnImage, is_inherited));
    EXPECT_FALSE(stays("ovn:26.03.2", "other:26.03.3", is_inherited));
    EXPECT_FALSE(stays("", kOwnImage, is_inherited));
  }
}

TEST(OvnImage, OtherwiseOnlyAnInheritedOneStays) {
  for (const char* unknown :
       {"ovn:latest", "ovn@sha256:0", "a:26.03/ovn", "ubuntu:24.04", "ovn:26.031", "ovn:"}) {
    EXPECT_TRUE(stays(unknown, "ovn:99.03", true)) << unknown;
    EXPECT_FALSE(stays(unknown, "ovn:20.03", false)) << unknown;
    EXPECT_FALSE(stays(unknown, unknown, true)) << unknown;
  }
}

}  // namespace
}  // namespace ovenbird::operators::ovn
