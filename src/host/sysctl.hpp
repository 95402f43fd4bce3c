#pragma once

#include <optional>
#include <string>

#include "base/ip.hpp"

namespace ovenbird::host {

// The path of a link's setting under /proc/sys/net. The link may be "all".
std::string link_sysctl(Family family, const std::string& link, const std::string& setting);

// Nothing when the kernel lacks the setting, as one without IPv6 does.
std::optional<int> read_sysctl(const std::string& path);

// Writes only a value that differs, and only a setting that exists.
void ensure_sysctl(const std::string& path, int value);

// In the user-space datapath the host's own stack also gets each frame of a bridge's ports, past port
// security and ACLs. This makes it take none from a link that has no address: with that, any reverse-path
// check fails.
void ignore_frames_of(const std::string& link);
// Undoes that, with the settings that a new link would get.
void accept_frames_of(const std::string& link);

// Makes the host a router. Its links go on taking router advertisements, which Linux would stop.
void ensure_forwarding(Family family);

}  // namespace ovenbird::host
