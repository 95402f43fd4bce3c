#pragma once

#include <compare>
#include <map>
#include <string>
#include <string_view>

#include "base/json_reader.hpp"
#include "base/symbol.hpp"

namespace ovenbird::kube {

// A kind of object, and where the API keeps it.
struct Resource {
  std::string_view api_version;
  std::string_view plural;
  std::string_view kind;

  // The collection in a namespace or, without one, in the whole cluster; with a name, that object.
  std::string path(std::string_view name_space = {}, std::string_view name = {}) const;
};

inline constexpr Resource kNodes{"v1", "nodes", "Node"};
inline constexpr Resource kNamespaces{"v1", "namespaces", "Namespace"};
inline constexpr Resource kPods{"v1", "pods", "Pod"};
inline constexpr Resource kServices{"v1", "services", "Service"};
inline constexpr Resource kEvents{"v1", "events", "Event"};
inline constexpr Resource kEndpointSlices{"discovery.k8s.io/v1", "endpointslices", "EndpointSlice"};
inline constexpr Resource kNetworkPolicies{"networking.k8s.io/v1", "networkpolicies", "NetworkPolicy"};
inline constexpr Resource kLeases{"coordination.k8s.io/v1", "leases", "Lease"};

struct Key {
  Symbol name_space;
  std::string name;

  // namespace/name, or the name alone.
  std::string str() const;
  auto operator<=>(const Key&) const = default;
};

// The metadata that the client itself needs of every object.
struct Head {
  Key key;
  std::string resource_version;
  // read() leaves it to the readers that need it.
  std::string uid;

  // Takes the field of `metadata` if it is one of these. A view's reader offers it each field first.
  bool read(std::string_view field, JsonValue value);
};

using Annotations = std::map<std::string, std::string>;

// Identifies one object by UID, so not a later one with the same name.
struct Reference {
  const Resource* resource;
  Key key;
  std::string uid;

  // Kind/name or Kind/namespace/name.
  std::string str() const { return std::string(resource->kind) + "/" + key.str(); }
};

}  // namespace ovenbird::kube
