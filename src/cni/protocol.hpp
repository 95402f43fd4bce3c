#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/json.hpp"

// The Container Network Interface, and how ovenbird-cni passes a call on to the node agent.
//
// The shim sends one byte, with the pod's network namespace attached where there is one, then the envelope
// {"env": {"CNI_COMMAND": ...}, "config": {...}}, and shuts its side down. The agent answers with one JSON
// object: a CNI error (it has "code"), a result, or {} for success without output.
namespace ovenbird::cni {

inline constexpr std::array<std::string_view, 5> kVersions = {"0.3.0", "0.3.1", "0.4.0", "1.0.0", "1.1.0"};
inline constexpr std::array kVariables = {"CNI_COMMAND", "CNI_CONTAINERID", "CNI_NETNS", "CNI_IFNAME",
                                          "CNI_ARGS"};
inline constexpr std::string_view kDefaultSocket = "/run/ovenbird/cni.sock";
inline constexpr std::size_t kLargestConfig = std::size_t{1} << 20;
inline constexpr std::string_view kVethPrefix = "ovb-";

enum class Code {
  incompatible_version = 1,
  unknown_container = 3,
  invalid_environment = 4,
  io_failure = 5,
  undecodable = 6,
  invalid_config = 7,
  try_again_later = 11,
  not_available = 50,
  // From here on the codes are ours.
  failed = 100,
};

class Failure : public Error {
 public:
  Failure(Code which, const std::string& message) : Error(message), code(which) {}
  Code code;
};

template <class... Args>
[[noreturn]] void refuse(Code code, fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(code, fmt::format(format, std::forward<Args>(args)...));
}

enum class Verb { add, del, check, gc, status };

struct Request {
  Verb verb = Verb::status;
  std::string version;
  std::string network;
  // Set where Multus calls for one of the pod's NetworkAttachmentDefinitions: its namespace and name.
  std::string definition;
  std::string socket;

  std::string container_id;
  std::string interface;
  std::string netns;
  std::string pod_namespace;
  std::string pod_name;
  std::string pod_uid;  // Not every runtime gives it.

  json::object previous_result;
  // For GC: the host-side names of the attachments to keep.
  std::set<std::string> valid_veths;
};

// Anything that the specification forbids is a Failure with its code.
Request parse_request(const json::object& envelope);

// The host's end of an attachment's veth pair. Running pods depend on this never changing.
std::string veth_name(std::string_view container_id, std::string_view interface);

// The agent touches this file once a minute while it is ready.
inline std::string ready_mark(const std::string& socket) { return socket + ".ready"; }

// In the version that the envelope asks for, as far as that can be told.
json::object error_reply(const json::object& envelope, Code code, std::string_view message);

}  // namespace ovenbird::cni
