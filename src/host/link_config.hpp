#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/ip.hpp"

namespace ovenbird::host {

class Routing;

// What we want on one link of the host.
struct LinkConfig {
  struct Path {
    Subnet destination;
    IpAddress gateway;
    IpAddress source;
    bool operator==(const Path&) const = default;
  };

  std::string name;
  std::vector<Subnet> addresses;
  // The addresses are a source only where a route names them.
  bool addresses_are_private = false;
  std::vector<Path> routes;
  int route_mtu = 0;  // 0 for the link's own.
  std::map<IpAddress, Mac> neighbors;

  bool operator==(const LinkConfig&) const = default;
};

// Changes what differs. Addresses and routes without our mark are left alone.
void configure(Routing& routing, const LinkConfig& config);

}  // namespace ovenbird::host
