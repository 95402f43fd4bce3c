#include "cni/protocol.hpp"

#include <algorithm>

#include "base/containers.hpp"
#include "base/text.hpp"

namespace ovenbird::cni {
namespace {

// The specification's rule for container ids and network names. Kubernetes's names and UIDs keep to it too.
bool is_identifier(std::string_view text) {
  return !text.empty() && text.size() <= 255 && is_made_of(text.substr(0, 1), "") && is_made_of(text, "_.-");
}

bool is_interface_name(std::string_view text) {
  // The kernel takes a percent sign for a pattern to number.
  return !text.empty() && text.size() <= 15 && text != "." && text != ".." &&
         std::ranges::all_of(text,
                             [](char c) { return c > ' ' && c < 0x7f && c != '/' && c != ':' && c != '%'; });
}

Verb parse_verb(const std::string& text) {
  if (text == "ADD") return Verb::add;
  if (text == "DEL") return Verb::del;
  if (text == "CHECK") return Verb::check;
  if (text == "GC") return Verb::gc;
  if (text == "STATUS") return Verb::status;
  refuse(Code::invalid_environment, "CNI_COMMAND {} is none of ADD, DEL, CHECK, GC, STATUS and VERSION",
         quote(text));
}

void read_config(const json::object& config, Request& request) {
  request.version = find_text(config, {"cniVersion"});
  if (!contains(kVersions, request.version)) {
    refuse(Code::incompatible_version, "cniVersion {} is not supported; use one of {}",
           quote(request.version), join(kVersions, ", "));
  }
  if ((request.verb == Verb::gc || request.verb == Verb::status) && request.version < "1.1.0") {
    refuse(Code::incompatible_version, "GC and STATUS need cniVersion 1.1.0, not {}", request.version);
  }
  if (request.verb == Verb::check && request.version < "0.4.0")
    refuse(Code::incompatible_version, "CHECK needs cniVersion 0.4.0, not {}", request.version);
  request.network = find_text(config, {"name"});
  if (!is_identifier(request.network))
    fail("the network's name {} is missing or not valid", quote(request.network));
  request.definition = find_text(config, {"netAttachDefName"});
  request.socket = find_text(config, {"agentSocket"});
  if (request.socket.empty()) request.socket = kDefaultSocket;

  if (const json::value* previous = find_value(config, {"prevResult"}))
    request.previous_result = as_object(*previous);
  if (request.verb == Verb::check && request.previous_result.empty()) fail("CHECK needs a prevResult");

  if (request.verb != Verb::gc) return;
  // Early releases of libcni 1.2 use the second spelling. An empty list arrives as null, which is why only a
  // missing key is refused: taking that for an empty list would cut off every pod.
  const char* key =
      config.contains("cni.dev/valid-attachments") ? "cni.dev/valid-attachments" : "cni.dev/attachments";
  if (!config.contains(key)) fail("GC needs cni.dev/valid-attachments");
  for (const json::value& item : find_array(config, {key})) {
    const std::string container_id = find_text(as_object(item), {"containerID"});
    const std::string interface = find_text(as_object(item), {"ifname"});
    if (container_id.empty() || interface.empty()) fail("each of {} needs a containerID and an ifname", key);
    request.valid_veths.insert(veth_name(container_id, interface));
  }
}

void read_attachment(const json::object& envelope, Request& request) {
  const auto require = [&](const char* variable, bool (*is_valid)(std::string_view)) {
    std::string value = find_text(envelope, {"env", variable});
    if (value.empty()) refuse(Code::invalid_environment, "{} is not set", variable);
    if (!is_valid(value)) refuse(Code::invalid_environment, "{} {} is not valid", variable, quote(value));
    return value;
  };
  request.container_id = require("CNI_CONTAINERID", is_identifier);
  request.interface = require("CNI_IFNAME", is_interface_name);
  if (request.verb == Verb::del) return;
  request.netns = require("CNI_NETNS", [](std::string_view path) { return path.size() < 4096; });
  if (request.verb == Verb::check) return;

  const std::string arguments = find_text(envelope, {"env", "CNI_ARGS"});
  for (const std::string_view pair : split(arguments, ';')) {
    const auto equals = pair.find('=');
    if (equals == std::string_view::npos)
      refuse(Code::invalid_environment, "CNI_ARGS has {}, which is not KEY=VALUE", quote(pair));
    const std::string_view key = pair.substr(0, equals);
    if (key == "K8S_POD_NAMESPACE") request.pod_namespace = pair.substr(equals + 1);
    if (key == "K8S_POD_NAME") request.pod_name = pair.substr(equals + 1);
    if (key == "K8S_POD_UID") request.pod_uid = pair.substr(equals + 1);
  }
  if (!is_identifier(request.pod_namespace) || !is_identifier(request.pod_name) ||
      !(request.pod_uid.empty() || is_identifier(request.pod_uid))) {
    refuse(Code::invalid_environment, "CNI_ARGS must name the pod with K8S_POD_NAMESPACE and K8S_POD_NAME");
  }
}

}  // namespace

Request parse_request(const json::object& envelope) {
  Request request{.verb = parse_verb(find_text(envelope, {"env", "CNI_COMMAND"}))};
  try {
    const json::value* config = find_value(envelope, {"config"});
    read_config(as_object(config != nullptr ? *config : json::value()), request);
  } catch (const Failure&) {
    throw;
  } catch (const Error& error) {
    refuse(Code::invalid_config, "invalid network configuration: {}", error.what());
  }
  if (request.verb != Verb::gc && request.verb != Verb::status) read_attachment(envelope, request);
  return request;
}

std::string veth_name(std::string_view container_id, std::string_view interface) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : fmt::format("{}/{}", container_id, interface)) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return fmt::format("{}{:011x}", kVethPrefix, (hash ^ hash >> 44) & 0xfffffffffff);
}

json::object error_reply(const json::object& envelope, Code code, std::string_view message) {
  const json::value* asked = find_value(envelope, {"config", "cniVersion"});
  return {{"cniVersion", asked != nullptr && asked->is_string() ? *asked : json::value(kVersions.back())},
          {"code", static_cast<int>(code)},
          {"msg", message}};
}

}  // namespace ovenbird::cni
