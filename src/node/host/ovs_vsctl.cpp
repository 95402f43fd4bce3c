#include "node/host/ovs_vsctl.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "ovsdb/datum.hpp"

namespace ovenbird::node {

std::string OvsVsctl::run(std::vector<std::string> words) const {
  words.insert(words.begin(), {"ovs-vsctl", "--db=unix:" + socket_, "--timeout=20"});
  return std::string(trim(run_command({.arguments = std::move(words)})));
}

bool OvsVsctl::answers() const {
  if (!std::filesystem::exists(socket_)) return false;
  try {
    run({"list-br"});
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::map<std::string, bool> OvsVsctl::rows(const char* table) const {
  const std::string listing =
      run({"--format=csv", "--data=bare", "--no-headings", "--columns=_uuid,name", "list", table});
  std::map<std::string, bool> found;
  for (const std::string_view line : split(listing, '\n')) {
    const std::size_t comma = line.find(',');
    found[std::string(line.substr(comma + 1))] =
        ovsdb::Uuid::parse(line.substr(0, comma)).value_or(ovsdb::Uuid()).is_ours();
  }
  return found;
}

}  // namespace ovenbird::node
