#pragma once

#include <functional>
#include <string>

namespace ovenbird {
class Loop;
}

namespace ovenbird::host {

struct LinkEvent {
  std::string name;  // Empty when the change is to an address or a route, or when events were lost.
  bool removed = false;
};

// Reports changes to the host's links, addresses, routes and routing rules for as long as the loop runs.
void monitor(Loop& loop, std::function<void(const LinkEvent&)> on_event);
// Reports changes to any nftables table. The argument is true if it may be another program's.
void monitor_nftables(Loop& loop, std::function<void(bool)> on_change);

}  // namespace ovenbird::host
