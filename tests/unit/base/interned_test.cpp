#include "base/interned.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace ovenbird {
namespace {

using Numbers = std::vector<int>;

TEST(Interned, EqualValuesAreOne) {
  const Interned<Numbers> one(Numbers{1, 2});
  EXPECT_EQ(&*one, &*Interned<Numbers>(Numbers{1, 2}));
  EXPECT_NE(one, Interned<Numbers>(Numbers{2, 1}));
  EXPECT_EQ(Interned<Numbers>(Numbers()), Interned<Numbers>());
}

TEST(Interned, TakingAValueLeavesItToItsOtherHolders) {
  Interned<Numbers> one(Numbers{1, 2});
  Interned<Numbers> other = one;
  EXPECT_EQ(one.take(), (Numbers{1, 2}));
  EXPECT_TRUE(one->empty());
  const int* storage = other->data();
  const Numbers last = other.take();
  EXPECT_EQ(last.data(), storage);
  EXPECT_EQ(*Interned<Numbers>(last), last);
}

}  // namespace
}  // namespace ovenbird
