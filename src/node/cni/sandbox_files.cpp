#include "node/cni/sandbox_files.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/log.hpp"

namespace ovenbird::node {
namespace {

constexpr int kFormat = 1;
// A release that knows only the first would take a secondary interface for the primary one.
constexpr int kSecondaryFormat = 2;

network::Sandbox parse(const std::string& text, std::string veth) {
  const json::object record = parse_object(text);
  const std::int64_t format = find_integer(record, {"format"});
  if (format != kFormat && format != kSecondaryFormat)
    fail("it is in neither format {} nor {}", kFormat, kSecondaryFormat);
  const auto mac = Mac::parse(find_text(record, {"mac"}));
  if (!mac) fail("it has no MAC address");
  network::Sandbox sandbox{.veth = std::move(veth),
                           .cni_network = find_text(record, {"network"}),
                           .container_id = find_text(record, {"containerID"}),
                           .interface = find_text(record, {"interface"}),
                           .attachment = network::Attachment::primary(
                               {find_text(record, {"pod", "namespace"}), find_text(record, {"pod", "name"})}),
                           .allocation = {find_text(record, {"pod", "uid"}), {*mac}}};
  sandbox.allocation.assigned.addresses =
      transformed(transformed(find_array(record, {"addresses"}), as_text), Subnet::from);
  if (sandbox.attachment.pod.name.empty()) fail("it has no pod");
  if (format == kFormat) {
    if (sandbox.allocation.assigned.addresses.empty()) fail("it has no address");
    return sandbox;
  }
  sandbox.attachment.network = find_text(record, {"secondary", "network"});
  sandbox.attachment.interface = sandbox.interface;
  sandbox.port = find_text(record, {"secondary", "port"});
  if (sandbox.port.empty() || sandbox.interface.empty()) fail("it has no port or no interface");
  return sandbox;
}

}  // namespace

SandboxFiles::SandboxFiles(std::string folder) : folder_(std::move(folder)) { make_directory(folder_, 0700); }

std::vector<network::Sandbox> SandboxFiles::load() const {
  std::vector<network::Sandbox> sandboxes;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (entry.path().extension() != ".json") continue;
    try {
      sandboxes.push_back(parse(read_file(entry.path()), entry.path().stem()));
    } catch (const Error& error) {
      log::warning("ignoring {}: {}", entry.path().string(), error.what());
    }
  }
  return sandboxes;
}

void SandboxFiles::save(const network::Sandbox& sandbox) const {
  json::object record{{"format", sandbox.attachment.is_primary() ? kFormat : kSecondaryFormat},
                      {"network", sandbox.cni_network},
                      {"containerID", sandbox.container_id},
                      {"interface", sandbox.interface},
                      {"pod",
                       {{"namespace", sandbox.attachment.pod.name_space.str()},
                        {"name", sandbox.attachment.pod.name},
                        {"uid", sandbox.allocation.pod_uid}}},
                      {"mac", sandbox.allocation.assigned.mac.str()},
                      {"addresses", text_array(sandbox.allocation.assigned.addresses)}};
  if (!sandbox.attachment.is_primary())
    record["secondary"] = {{"network", sandbox.attachment.network.view()}, {"port", sandbox.port}};
  replace_file(path_of(sandbox.veth), json::serialize(record) + "\n", 0600);
}

void SandboxFiles::remove(const std::string& veth) const {
  const std::string path = path_of(veth);
  if (unlink(path.c_str()) != 0 && errno != ENOENT) fail_errno("cannot delete {}", path);
}

}  // namespace ovenbird::node
