#pragma once

#include <string>
#include <variant>

#include "base/error.hpp"
#include "base/transport.hpp"

namespace ovenbird::ovsdb {

// A Unix socket's path, or a TCP address.
using Remote = std::variant<std::string, SocketAddress>;

// From unix:PATH or tcp:ADDRESS:PORT.
inline Remote parse_remote(std::string_view text) {
  if (text.starts_with("unix:") && text.size() > 5) return std::string(text.substr(5));
  if (text.starts_with("tcp:")) {
    if (const auto address = SocketAddress::parse(text.substr(4))) return *address;
  }
  fail("{} is neither unix:PATH nor tcp:ADDRESS:PORT", quote(text));
}

}  // namespace ovenbird::ovsdb
