#include "base/loop.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>

#include "base/error.hpp"
#include "support/support.hpp"

namespace ovenbird {
namespace {

using namespace support;

TEST(Loops, CarryAFailureBackFromABlockingCall) {
  Loop loop;
  EXPECT_EQ(error_of([&] { finish(loop, loop.offload([] { fail("from afar"); })); }), "from afar");
}

TEST(Loops, CallsThatHangHoldUpNoOther) {
  std::latch released(1);
  std::atomic<int> hanging = 0;
  Loop loop;
  for (int i = 0; i < 8; ++i) {
    loop.spawn(loop.offload([&] {
      ++hanging;
      released.wait();
    }));
  }
  EXPECT_TRUE(eventually(loop, [&] { return hanging == 8; }));
  finish(loop, loop.offload_pooled([&] { released.count_down(); }));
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

}  // namespace
}  // namespace ovenbird
