#include "host/sysctl.hpp"

#include <fcntl.h>

#include <climits>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ovenbird::host {

std::string link_sysctl(Family family, const std::string& link, const std::string& setting) {
  return fmt::format("/proc/sys/net/{}/conf/{}/{}", by_family(family, "ipv4", "ipv6"), link, setting);
}

std::optional<int> read_sysctl(const std::string& path) {
  try {
    return parse_integer(trim(read_file(path)), INT_MIN, INT_MAX);
  } catch (const Error& error) {
    if (error.error_number() != ENOENT) throw;
    return std::nullopt;
  }
}

void ensure_sysctl(const std::string& path, int value) {
  if (read_sysctl(path).value_or(value) == value) return;
  const Fd file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file) fail_errno("cannot write {}", path);
  write_all(file, std::to_string(value), path);
}

void ignore_frames_of(const std::string& link) {
  ensure_sysctl(link_sysctl(Family::v4, link, "rp_filter"), 1);
  ensure_sysctl(link_sysctl(Family::v6, link, "disable_ipv6"), 1);
}

void accept_frames_of(const std::string& link) {
  for (const auto& [family, setting] :
       {std::pair(Family::v4, "rp_filter"), std::pair(Family::v6, "disable_ipv6")})
    ensure_sysctl(link_sysctl(family, link, setting),
                  read_sysctl(link_sysctl(family, "default", setting)).value_or(0));
}

void ensure_forwarding(Family family) {
  const std::string forwarding = link_sysctl(family, "all", "forwarding");
  if (family == Family::v6 && read_sysctl(forwarding) == 0) {
    for (const auto& folder : std::filesystem::directory_iterator("/proc/sys/net/ipv6/conf")) {
      // A link that is made later may lead to a guest.
      if (folder.path().filename() == "default" || folder.path().filename() == "all") continue;
      const std::string accept_ra = folder.path() / "accept_ra";
      if (read_sysctl(accept_ra) == 1 && read_sysctl(folder.path() / "forwarding") == 0)
        ensure_sysctl(accept_ra, 2);
    }
  }
  ensure_sysctl(forwarding, 1);
}

}  // namespace ovenbird::host
