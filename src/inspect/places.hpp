#pragma once

#include "inspect/secondary_ports.hpp"
#include "kube/selector.hpp"

// What a user may name as an end of a trace.
namespace ovenbird::inspect {

// It is no kind of Kubernetes's.
inline constexpr kube::Resource kNeutronPorts{"", "ports", "Port"};

struct End {
  const kube::Resource* kind = nullptr;  // None for a bare address, and for a name.
  Document object;
  std::vector<IpAddress> addresses;
  std::string port;  // A number or a name.
  // A DNS name, which the client would have to look up. Outside the cluster, it has no addresses yet.
  std::string name;
  // For port/NAME, and for a pod that is not traced by its primary interface.
  std::optional<SecondaryPort> secondary;

  std::string words() const;
};

// One that is mistyped, is not there or has no address is an Error that says so. A workload is one of its
// pods. `home` is the namespace in which short DNS names are looked for.
End read_end(Session& session, const std::string& text, const std::string& home);
End pod_end(const Document& pod);

struct Backend {
  End end;
  Document ports;  // Of its EndpointSlice.
};
// A ready one. `wanted` is an address or a host name, if it is to be that one.
Backend backend_of(Session& session, const Document& service, const std::string& wanted = {});

// The addresses in a list of texts, or of load balancers' entries.
std::vector<IpAddress> parse_addresses(const std::vector<Document>& texts);

// These are absent where nobody has the address.
Document node_with(Session& session, const IpAddress& address);
Document node_with_subnet_of(Session& session, const IpAddress& address);
Document pod_with(Session& session, const IpAddress& address);

// The ports of all its containers.
std::vector<Document> ports_of_pod(const Document& pod);
kube::Selector read_selector(const Document& selector);

}  // namespace ovenbird::inspect
