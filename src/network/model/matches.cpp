#include "network/model/matches.hpp"

#include "base/text.hpp"
#include "ovsdb/datum.hpp"

namespace ovenbird::network {

std::string set_name(std::string_view kind, std::string_view key) {
  std::string digits = ovsdb::Uuid::derive(key).str();
  // Without the owner mark, which is the same in all.
  digits.erase(13, 11).erase(8, 1);
  return fmt::format("{}_{}", kind, digits);
}

std::string ports_match(Protocol protocol, std::span<const MaskedPort> ports) {
  if (ports.front().mask == 0) return protocol_name(protocol);
  const std::string any = join(ports, ", ", [](const MaskedPort& port) {
    return port.mask == 0xffff ? std::to_string(port.value)
                               : fmt::format("{:#x}/{:#x}", port.value, port.mask);
  });
  return fmt::format("{}.dst == {}", protocol_name(protocol), ports.size() > 1 ? "{" + any + "}" : any);
}

}  // namespace ovenbird::network
