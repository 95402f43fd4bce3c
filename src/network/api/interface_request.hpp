#pragma once

#include <optional>
#include <vector>

#include "base/ip.hpp"
#include "base/json.hpp"
#include "kube/object.hpp"

// How a pod asks for more networks, by the Network Plumbing Working Group's specification.
namespace ovenbird::network {

inline constexpr const char* kNetworksAnnotation = "k8s.v1.cni.cncf.io/networks";
inline constexpr std::size_t kMaxInterfaces = 128;

struct InterfaceRequest {
  // Of a NetworkAttachmentDefinition.
  kube::Key definition;
  std::string interface;
  // The length is 0 where only an address was given.
  std::vector<Subnet> ips;
  std::optional<Mac> mac;
  std::string claim;
  // The gateways for the pod's default routes. An empty list means the network's own.
  std::optional<std::vector<IpAddress>> default_route;

  // One item of the annotation's JSON form. `name_space` is for one that names none.
  static InterfaceRequest read(const json::object& item, const Symbol& name_space);
  json::object to_json() const;

  bool operator==(const InterfaceRequest&) const = default;
};

// Either form of the annotation. What is malformed is an Error.
std::vector<InterfaceRequest> parse_interface_requests(std::string_view text, const Symbol& name_space);

// From name or namespace/name.
kube::Key parse_definition_key(std::string_view text, const Symbol& name_space);

}  // namespace ovenbird::network
