
#include "kube/lease.hpp"

#include "integration/kube/api.hpp"

namespace ovenbird::kube {
namespace {

using namespace support;

// A leader has to renew within two thirds of this, on a busy machine too.
constexpr auto kTerm = 6s;

class Election : public Api {
 protected:
  Lease candidate(Client& client, const char* identity) {
    return {client, {name_space, "leader"}, identity, kTerm};
  }
  std::string path() const { return kLeases.path(name_space, "leader"); }
  std::string spec(const char* field) { return find_text(get(path()), {"spec", field}); }
  Task<> keep(Lease& lease) {
    co_await lease.keep();
    ended = true;
  }

  bool ended = false;
};

TEST_F(Election, OneLeadsBeyondItsTermAndHandsOverOnRelease) {
  Lease a = candidate(admin, "a");
  Lease b = candidate(admin, "b");
  finish(loop, a.acquire());
  loop.spawn(keep(a));
  loop.spawn(b.acquire());
  EXPECT_FALSE(loop.run_until([&] { return b.held() || !a.held(); }, after(kTerm + 1s)));
  EXPECT_EQ(spec("holderIdentity"), "a");

  finish(loop, a.release());
  EXPECT_FALSE(a.held());
  EXPECT_NE(spec("holderIdentity"), "a");
  ASSERT_TRUE(eventually([&] { return b.held() && ended; }));
  EXPECT_EQ(spec("holderIdentity"), "b");
  EXPECT_EQ(find_integer(get(path()), {"spec", "leaseTransitions"}), 1);
}

TEST_F(Election, ALeaderThatIsCutOffStopsBeforeAnotherTakesOver) {
  Client far(loop, through_relay());
  Lease a = candidate(far, "a");
  Lease b = candidate(admin, "b");
  finish(loop, a.acquire());
  loop.spawn(keep(a));
  loop.spawn(b.acquire());
  relay.set_down(true);
  ASSERT_TRUE(eventually([&] { return b.held(); }));
  EXPECT_FALSE(a.held());
  EXPECT_TRUE(ended);
  EXPECT_NE(a.last_error(), "");
}

TEST_F(Election, ALeaderRestoresADeletedLeaseAndYieldsATakenOne) {
  Lease a = candidate(admin, "a");
  finish(loop, a.acquire());
  loop.spawn(keep(a));
  remove(path());
  ASSERT_TRUE(eventually([&] { return !find_array(get(kLeases.path(name_space)), {"items"}).empty(); }));
  EXPECT_TRUE(a.held());

  finish(loop, admin.merge_patch(path(), {{"spec", {{"holderIdentity", "b"}}}}));
  ASSERT_TRUE(eventually([&] { return ended; }));
  EXPECT_EQ(spec("holderIdentity"), "b");
}

}  // namespace
}  // namespace ovenbird::kube
