#include <gmock/gmock.h>

#include "node/dns/address_cache.hpp"
#include "node/dns/answer_reader.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::node {
namespace {

using host::big_endian;
using testing::ElementsAre;

class AddressCacheTest : public testing::Test, protected network::TestZone {
 protected:
  AddressCacheTest() : TestZone(network::test_config()) {
    put(network::test_pod("web"));
    put_policy(
        R"({"kind":"EgressFirewall","metadata":{"namespace":"shop","name":"default"},"spec":{"egress":[{"type":"Allow","to":{"dnsName":"*.example.org"}}]}})");
    sync();
  }

  std::int64_t learn(const char* name, int number, std::chrono::seconds ttl, std::chrono::seconds now) {
    return cache.learn({.names = {"alias.test", name},
                        .addresses = {IpAddress::from("198.18.0.0").plus(number)},
                        .ttl = ttl},
                       Deadline(now));
  }

  std::size_t count_at(std::chrono::seconds now) {
    cache.expire(Deadline(now));
    zone.compile();
    std::size_t count = 0;
    northbound.visit_members([&](const ovsdb::Member& member) {
      count += *northbound.find(member) == "Domain/*.example.org" ? 1 : 0;
    });
    return count;
  }

  std::int64_t barriers = 0;
  AddressCache cache{zone.acls.domains, [this] { return ++barriers; }};
};

TEST_F(AddressCacheTest, AnAddressLastsForItsTtlAndOnlyANewOneRaisesTheBarrier) {
  EXPECT_EQ(learn("example.org", 0, 0s, 0s), 0);
  EXPECT_EQ(learn("a.example.org", 1, 0s, 0s), 1);
  EXPECT_EQ(learn("b.example.org", 2, 100s, 0s), 2);
  EXPECT_EQ(learn("b.example.org", 1, 0s, 10s), 1);
  EXPECT_EQ(learn("a.example.org", 2, 0s, 10s), 2);
  EXPECT_EQ(count_at(44s), 2);
  EXPECT_EQ(count_at(45s), 1);
  EXPECT_EQ(count_at(104s), 1);
  EXPECT_EQ(count_at(105s), 0);
  EXPECT_TRUE(cache.empty());
}

TEST_F(AddressCacheTest, TheNewestAnswersHaveRoomEvenAmongLongerLivedOnes) {
  for (int number = 0; number < 300; ++number) learn("a.example.org", number, 1000s, 0s);
  const std::int64_t barrier = learn("a.example.org", 300, 0s, 1s);
  learn("a.example.org", 301, 1000s, 1s);
  EXPECT_EQ(count_at(0s), network::kMaxDomainAddresses);
  EXPECT_EQ(learn("a.example.org", 300, 0s, 1s), barrier);
  EXPECT_EQ(count_at(36s), network::kMaxDomainAddresses - 1);
}

std::string a_record(const std::string& owner, int last_byte) {
  return owner + big_endian(1) + big_endian(1) + big_endian(7, 4) + big_endian(4) +
         big_endian(0xc0000200 + last_byte, 4);
}

// For a.test, with a record of another name thrown in.
std::string answer_message() {
  std::string message = host::dns_query(1, "A.test", Family::v4);
  message.replace(2, 6, big_endian(0x8180) + big_endian(1) + big_endian(2));
  return message + a_record(std::string("\1b\xc0\x0e"), 9) + a_record("\xc0\x0c", 1);
}

std::string frame_of(const std::string& transport, int protocol) {
  return std::string(12, '\0') + big_endian(0x0800) + big_endian(0x4500) + big_endian(20 + transport.size()) +
         big_endian(0, 4) + big_endian(64 << 8 | protocol) + big_endian(0, 10) + transport;
}

std::string tcp_frame(std::uint32_t sequence, const std::string& payload, int flags = 0x10) {
  return frame_of(big_endian(53) + big_endian(4000) + big_endian(sequence, 4) + big_endian(0, 4) +
                      big_endian(0x5000 | flags) + big_endian(0, 6) + payload,
                  6);
}

TEST(AnswerReader, AnAnswerOverTcpIsHeldWhateverOrderItsSegmentsComeIn) {
  AnswerReader reader;
  std::vector<std::string> learnt;
  const auto read = [&](const std::string& frame) {
    return reader.read(frame, {}, [&](const host::DnsAnswer& answer) {
      learnt.push_back(
          fmt::format("{} {} {}", join(answer.names, ","), join(answer.addresses, ","), answer.ttl.count()));
      return std::int64_t{5};
    });
  };
  const std::string stream = big_endian(answer_message().size()) + answer_message();
  const std::uint32_t start = UINT32_MAX - 10;
  EXPECT_EQ(read(tcp_frame(start - 1, "", 0x12)), 0);
  EXPECT_EQ(read(tcp_frame(start + 20, stream.substr(20))), std::nullopt);
  EXPECT_EQ(read(tcp_frame(start, stream.substr(0, 20))), 0);
  EXPECT_EQ(read(tcp_frame(start + 10, stream.substr(10))), 5);
  EXPECT_EQ(read(tcp_frame(start + 20, stream.substr(20))), 5);
  EXPECT_THAT(learnt, ElementsAre("a.test 192.0.2.1 7"));
}

}  // namespace
}  // namespace ovenbird::node
