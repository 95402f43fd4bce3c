#include "host/frames.hpp"

#include <net/ethernet.h>
#include <netinet/in.h>

#include <utility>

namespace ovenbird::host {
namespace {

constexpr std::size_t kIpv4Header = 20;
constexpr std::size_t kIpv6Header = 40;
constexpr std::size_t kFragmentHeader = 8;
constexpr std::size_t kUdpHeader = 8;
constexpr std::size_t kTcpHeader = 20;

struct IpHeader {
  Family family;
  std::size_t length;
  std::size_t total_length;
  std::uint64_t protocol;
};

std::optional<IpHeader> read_ip_header(std::string_view frame) {
  const std::uint64_t type = number_at(frame, ETHER_HDR_LEN - 2);
  if (frame.size() < ETHER_HDR_LEN || (type != ETHERTYPE_IP && type != ETHERTYPE_IPV6)) return std::nullopt;
  const std::string_view ip = frame.substr(ETHER_HDR_LEN);
  const IpHeader header =
      type == ETHERTYPE_IP
          ? IpHeader{Family::v4, (number_at(ip, 0, 1) & 15) * 4, number_at(ip, 2), number_at(ip, 9, 1)}
          : IpHeader{Family::v6, kIpv6Header, kIpv6Header + number_at(ip, 4), number_at(ip, 6, 1)};
  const bool is_fragment = header.family == Family::v4 && (number_at(ip, 6) & 0x3fff) != 0;
  if (is_fragment || header.length < kIpv4Header || header.length > header.total_length ||
      header.total_length > ip.size())
    return std::nullopt;
  return header;
}

IpAddress address_at(std::string_view bytes, std::size_t offset, Family family) {
  return *IpAddress::from_bytes(
      {reinterpret_cast<const std::uint8_t*>(bytes.data()) + offset, by_family<std::size_t>(family, 4, 16)});
}

void put_number(std::string& bytes, std::size_t offset, std::uint64_t number) {
  bytes.replace(offset, 2, big_endian(number));
}

std::string fragment_header(std::string header, Family family, std::size_t offset, std::size_t size,
                            bool has_more, std::uint32_t id) {
  if (family == Family::v6) {
    const char protocol = std::exchange(header[6], IPPROTO_FRAGMENT);
    put_number(header, 4, kFragmentHeader + size);
    return header + protocol + '\0' + big_endian(offset | (has_more ? 1 : 0)) + big_endian(id, 4);
  }
  put_number(header, 2, header.size() + size);
  put_number(header, 4, id);
  put_number(header, 6, offset / 8 | (has_more ? 0x2000 : 0));
  put_number(header, 10, 0);
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at < header.size(); at += 2) sum += number_at(header, at);
  put_number(header, 10, 0xffff - sum % 0xffff);
  return header;
}

}  // namespace

std::string big_endian(std::uint64_t number, std::size_t bytes) {
  std::string out(bytes, '\0');
  for (auto at = out.rbegin(); at != out.rend(); ++at, number >>= 8) *at = static_cast<char>(number);
  return out;
}

std::uint64_t number_at(std::string_view bytes, std::size_t offset, std::size_t length) {
  std::uint64_t number = 0;
  if (offset + length > bytes.size()) return 0;
  for (const char byte : bytes.substr(offset, length)) number = number << 8 | static_cast<std::uint8_t>(byte);
  return number;
}

std::optional<Conversation> Conversation::parse(std::string_view frame) {
  const std::uint64_t type = number_at(frame, ETHER_HDR_LEN - 2);
  const Family family = type == ETHERTYPE_IP ? Family::v4 : Family::v6;
  if ((type != ETHERTYPE_IP && type != ETHERTYPE_IPV6) ||
      frame.size() < ETHER_HDR_LEN + by_family(family, kIpv4Header, kIpv6Header))
    return std::nullopt;
  const std::string_view ip = frame.substr(ETHER_HDR_LEN);
  Conversation found{address_at(ip, by_family(family, 12, 8), family),
                     {address_at(ip, by_family(family, 16, 24), family)},
                     static_cast<std::uint8_t>(ip[by_family(family, 9, 6)])};
  const bool is_later_fragment = family == Family::v4 && (number_at(ip, 6) & 0x1fff) != 0;
  const std::size_t length = by_family(family, (number_at(ip, 0, 1) & 15) * 4, kIpv6Header);
  if (has_ports(found.protocol) && !is_later_fragment) found.destination.port = number_at(ip, length + 2);
  return found;
}

std::optional<Segment> Segment::parse(std::string_view frame) {
  const std::optional<IpHeader> header = read_ip_header(frame);
  if (!header || (header->protocol != IPPROTO_TCP && header->protocol != IPPROTO_UDP)) return std::nullopt;
  const std::string_view ip = frame.substr(ETHER_HDR_LEN, header->total_length);
  const std::string_view transport = ip.substr(header->length);
  const bool is_tcp = header->protocol == IPPROTO_TCP;
  const std::size_t length = is_tcp ? (number_at(transport, 12, 1) >> 4) * 4 : kUdpHeader;
  if (length > transport.size() || (is_tcp && length < kTcpHeader)) return std::nullopt;
  const auto end = [&](std::size_t v4, std::size_t v6, std::size_t port) {
    return SocketAddress{address_at(ip, by_family(header->family, v4, v6), header->family),
                         static_cast<std::uint16_t>(number_at(transport, port))};
  };
  return Segment{.protocol = is_tcp ? Protocol::tcp : Protocol::udp,
                 .source = end(12, 8, 0),
                 .destination = end(16, 24, 2),
                 .sequence = is_tcp ? static_cast<std::uint32_t>(number_at(transport, 4, 4)) : 0,
                 .is_syn = is_tcp && (number_at(transport, 13, 1) & 2) != 0,
                 .payload = transport.substr(length)};
}

std::vector<std::string> fragments_of(std::string frame, std::size_t mtu, std::uint32_t id) {
  const std::optional<IpHeader> header = read_ip_header(frame);
  if (!header || header->total_length <= mtu) return {std::move(frame)};
  const std::string payload =
      frame.substr(ETHER_HDR_LEN + header->length, header->total_length - header->length);
  const std::size_t most = (mtu - header->length - kFragmentHeader) / 8 * 8;
  std::vector<std::string> fragments;
  for (std::size_t at = 0; at < payload.size(); at += most) {
    const std::string part = payload.substr(at, most);
    fragments.push_back(frame.substr(0, ETHER_HDR_LEN) +
                        fragment_header(frame.substr(ETHER_HDR_LEN, header->length), header->family, at,
                                        part.size(), at + most < payload.size(), id) +
                        part);
  }
  return fragments;
}

}  // namespace ovenbird::host
