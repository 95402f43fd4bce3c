#include "base/ip.hpp"

#include <gtest/gtest.h>

#include "base/transport.hpp"
#include "support/property.hpp"

namespace ovenbird {
namespace {

using namespace support;
using namespace std::string_literals;

IpAddress any_address() {
  std::vector<std::uint8_t> bytes(below(2) == 0 ? 4 : 16);
  for (std::uint8_t& byte : bytes) byte = below(3) == 0 ? 0 : below(256);
  return *IpAddress::from_bytes(bytes);
}

TEST(Addresses, AreWrittenInTheirShortestForm) {
  EXPECT_EQ(IpAddress::from("FD00:0:0:0::0001").str(), "fd00::1");
  EXPECT_EQ(IpAddress::from("fd00::1").with_port(80), "[fd00::1]:80");
  EXPECT_EQ(Subnet::from("10.1.2.3/20").network().str(), "10.1.0.0/20");
}

TEST(Addresses, RefuseWhatIsNotExactlyOne) {
  for (const std::string& text : {""s, "10.0.0"s, "10.0.0.256"s, "010.0.0.1"s, " 10.0.0.1"s, "10.0.0.1\0x"s,
                                  "fe80::1%eth0"s, std::string(100, '1')}) {
    EXPECT_FALSE(IpAddress::parse(text)) << text;
  }
  for (const char* text : {"10.0.0.0", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-1", "::/129", "10.0.0.0/8/8"})
    EXPECT_FALSE(Subnet::parse(text)) << text;
  for (const char* text : {"10.0.0.1", "10.0.0.1:0", "10.0.0.1:65536", "::1:80", "[10.0.0.1]:80", ":80"})
    EXPECT_FALSE(SocketAddress::parse(text)) << text;
  for (const char* text : {"0a:58:00:00:00", "0a-58-00-00-00-01", "0a:58:00:00:00:0g"})
    EXPECT_FALSE(Mac::parse(text)) << text;
}

TEST(Addresses, SurviveTheirText) {
  EXPECT_TRUE(holds([] {
    const SocketAddress socket{any_address(), static_cast<std::uint16_t>(1 + below(65535))};
    RC_ASSERT(SocketAddress::parse(socket.str()) == socket);
    const Mac mac = Mac::for_address(socket.address);
    RC_ASSERT(Mac::parse(mac.str()) == mac);
  }));
}

TEST(Addresses, CarryAndWrapWhenAddedTo) {
  EXPECT_EQ(IpAddress::from("10.0.255.255").plus(1).str(), "10.1.0.0");
  EXPECT_EQ(IpAddress::from("255.255.255.255").plus(2).str(), "0.0.0.1");
  EXPECT_EQ(IpAddress::from("fd00:0:0:ffff::").plus(2, 64).str(), "fd00:0:1:1::");
}

TEST(Addresses, KnowTheirScope) {
  for (const char* text : {"169.254.0.1", "febf::1"}) EXPECT_TRUE(IpAddress::from(text).is_link_local());
  for (const char* text : {"127.1.2.3", "::1"}) EXPECT_TRUE(IpAddress::from(text).is_loopback());
  for (const char* text : {"239.0.0.1", "ff02::1"}) EXPECT_TRUE(IpAddress::from(text).is_multicast());
  for (const char* text : {"240.0.0.1", "fec0::1", "7f00::"}) {
    const IpAddress address = IpAddress::from(text);
    EXPECT_FALSE(address.is_link_local() || address.is_loopback() || address.is_multicast()) << text;
  }
}

TEST(Subnets, HoldExactlyTheirOwnRange) {
  EXPECT_TRUE(holds([] {
    const IpAddress address = any_address();
    const int bits = address_bits(address.family());
    const Subnet subnet{address, static_cast<std::uint8_t>(bits - below(std::min(bits, 63)))};
    RC_ASSERT(subnet.contains(subnet.at(0).address));
    RC_ASSERT(subnet.contains(subnet.at(subnet.size() - 1).address));
    RC_ASSERT(!subnet.overlaps(subnet.at(subnet.size())));
    RC_ASSERT(Subnet::host(address).overlaps(subnet));
  }));
  EXPECT_FALSE(Subnet::everything(Family::v4).overlaps(Subnet::everything(Family::v6)));
}

TEST(Macs, FollowOvnKubernetes) {
  EXPECT_EQ(Mac::for_address(IpAddress::from("10.244.1.3")).str(), "0a:58:0a:f4:01:03");
  // The start of `printf fd00::1 | sha256sum`.
  EXPECT_EQ(Mac::for_address(IpAddress::from("fd00::1")).str(), "0a:58:cb:2a:2b:4d");
}

}  // namespace
}  // namespace ovenbird
