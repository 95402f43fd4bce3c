#include <gtest/gtest.h>
#include <malloc.h>

#include "unit/network/test_zone.hpp"

#ifdef __SANITIZE_ADDRESS__
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();  // NOLINT(bugprone-reserved-identifier)
#endif

namespace ovenbird::network {
namespace {

std::size_t heap_in_use() {
#ifdef __SANITIZE_ADDRESS__
  return __sanitizer_get_current_allocated_bytes();
#else
  return mallinfo2().uordblks + mallinfo2().hblkhd;
#endif
}

// A hundred at a time, of which one is the node's own, each with a label that no other has.
TEST(Zone, KeepsNothingOfTenThousandPodsThatHaveGone) {
  TestZone test(test_config());
  test.put(Namespace{.key = {.name = "shop"}});
  const PolicyRule from_the_namespace{{.any = false, .pods = {{.name_space = "shop"}}}};
  test.put(NetworkPolicy{.key = {"shop", "policy"}, .ingress = std::vector{from_the_namespace}});
  test.put(test_pod("stays"));
  test.sync();

  std::size_t grown = 0;
  const auto come_and_go = [&](int round) {
    const std::size_t before = heap_in_use();
    std::vector<kube::Key> keys;
    for (int number = round * 100; number < (round + 1) * 100; ++number) {
      keys.push_back({"shop", fmt::format("pod-{}", number)});
      const PodTraits traits{.labels = {{"name", keys.back().name}}};
      if (number % 100 == 0) {
        test.put(Pod{.key = keys.back(), .uid = "uid", .runtime_uid = "uid", .traits = traits});
      } else {
        test.put(RemotePod{keys.back(), traits, {IpAddress::from("10.244.16.0").plus(number)}});
      }
    }
    test.zone.compile();
    grown = heap_in_use() - before;
    test.store<Pod>().erase(keys.front());
    for (const kube::Key& key : keys) test.store<RemotePod>().erase(key);
    test.zone.compile();
    test.dirty = {};
    test.owners_run.clear();
  };
  come_and_go(0);
  const std::size_t symbols = Symbol::table_size();
  const std::size_t heap = heap_in_use();
  for (int round = 1; round <= 100; ++round) come_and_go(round);

  EXPECT_EQ(Symbol::table_size(), symbols);
  EXPECT_LT(heap_in_use(), heap + grown / 10);
}

}  // namespace
}  // namespace ovenbird::network
