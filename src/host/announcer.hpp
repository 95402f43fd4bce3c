#pragma once

#include <functional>
#include <map>

#include "base/files.hpp"
#include "base/function_ref.hpp"
#include "base/log.hpp"
#include "base/loop.hpp"
#include "host/routing.hpp"

namespace ovenbird::host {

// Tells the neighbours that an address has come to this host, by gratuitous ARP or unsolicited neighbour
// advertisement, and hears when another host does the same.
class Announcer {
 public:
  Announcer(Loop& loop, std::function<void(const IpAddress&)> on_conflict);

  // Those that are new are announced now, and a few more times.
  void hold(const std::map<IpAddress, Link>& addresses);
  void drop_unless(FunctionRef<bool(const IpAddress&)> is_held) {
    std::erase_if(held_, [&](const auto& entry) { return !is_held(entry.first); });
  }

 private:
  struct Held {
    Link link;
    int times_left = 0;
  };

  Task<> run();
  void announce(const IpAddress& address, const Link& link);
  const Fd& socket_for(Family family);
  void receive(Family family);

  Loop& loop_;
  std::function<void(const IpAddress&)> on_conflict_;
  std::map<IpAddress, Held> held_;
  // Opened on first use, so that other nodes are not woken by each broadcast.
  PerFamily<Fd> sockets_{Fd(), Fd()};
  Trigger work_;
  log::LastError last_error_{"announcing egress IPs"};
};

}  // namespace ovenbird::host
