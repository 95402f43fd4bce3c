#include "host/dns_message.hpp"

#include <arpa/nameser.h>
#include <resolv.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "host/frames.hpp"

namespace ovenbird::host {
namespace {

constexpr std::size_t kLongestChain = 16;

// Records may come in any order.
bool follow_name(ns_msg& message, DnsAnswer& answer, std::uint32_t& ttl) {
  const std::string name = answer.names.back();
  for (int at = 0; at < ns_msg_count(message, ns_s_an); ++at) {
    ns_rr record;
    if (ns_parserr(&message, ns_s_an, at, &record) != 0) return false;
    if (record.rr_class != ns_c_in || lower_case(record.name) != name) continue;
    std::array<char, NS_MAXDNAME> target{};
    if (record.type == ns_t_cname && dn_expand(ns_msg_base(message), ns_msg_end(message), record.rdata,
                                               target.data(), target.size()) > 0) {
      ttl = std::min(ttl, record.ttl);
      answer.names.push_back(lower_case(target.data()));
      return true;
    }
    if ((record.type == ns_t_a && record.rdlength == NS_INADDRSZ) ||
        (record.type == ns_t_aaaa && record.rdlength == NS_IN6ADDRSZ)) {
      ttl = std::min(ttl, record.ttl);
      answer.addresses.push_back(*IpAddress::from_bytes({record.rdata, record.rdlength}));
    }
  }
  return false;
}

}  // namespace

std::optional<DnsAnswer> DnsAnswer::parse(std::string_view bytes) {
  ns_msg message;
  ns_rr question;
  if (ns_initparse(reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()),
                   &message) != 0 ||
      ns_msg_getflag(message, ns_f_qr) == 0 || ns_msg_count(message, ns_s_qd) != 1 ||
      ns_parserr(&message, ns_s_qd, 0, &question) != 0)
    return std::nullopt;
  const int code = ns_msg_getflag(message, ns_f_rcode);
  DnsAnswer answer{.id = static_cast<std::uint16_t>(ns_msg_id(message)),
                   .is_truncated = ns_msg_getflag(message, ns_f_tc) != 0,
                   .has_failed = code != ns_r_noerror && code != ns_r_nxdomain,
                   .names = {lower_case(question.name)}};
  std::uint32_t ttl = UINT32_MAX;
  while (code == ns_r_noerror && answer.names.size() < kLongestChain && follow_name(message, answer, ttl)) {
  }
  // RFC 2181 takes a TTL with its highest bit set for 0.
  answer.ttl = std::chrono::seconds(ttl <= INT32_MAX ? ttl : 0);
  return answer;
}

std::string dns_query(std::uint16_t id, const std::string& name, Family family) {
  constexpr std::size_t kRecursionDesired = 0x100;
  std::array<unsigned char, NS_MAXCDNAME> wire{};
  const int length = dn_comp(name.c_str(), wire.data(), wire.size(), nullptr, nullptr);
  if (length < 0) fail("{} is not a DNS name", quote(name));
  return big_endian(id) + big_endian(kRecursionDesired) + big_endian(1) + big_endian(0, 6) +
         std::string(wire.begin(), wire.begin() + length) + big_endian(by_family(family, ns_t_a, ns_t_aaaa)) +
         big_endian(ns_c_in);
}

std::optional<std::string> take_dns_message(std::string& stream) {
  if (stream.size() < 2 || stream.size() < 2 + number_at(stream, 0)) return std::nullopt;
  std::string message = stream.substr(2, number_at(stream, 0));
  stream.erase(0, 2 + message.size());
  return message;
}

}  // namespace ovenbird::host
