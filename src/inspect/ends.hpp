#pragma once

#include "inspect/session.hpp"

namespace ovenbird::inspect {

struct TraceOptions {
  std::string from;
  std::string to;
  std::string protocol;  // By default that of the Service's port, or TCP.
  std::optional<Family> family;
  std::string via;      // The node where a packet from the outside enters.
  std::string backend;  // A pod, or an address.
};

// The packet that the user's two ends stand for, and where it sets out.
struct TraceStart {
  Document node;
  Arrival arrival;
  std::string from;  // In words.
  std::string to;
  bool is_to_service = false;
};

// An end that is mistyped, is not there or has no address is an Error that says so.
TraceStart resolve_ends(Session& session, const TraceOptions& options);

// The Node that has the address.
Document node_with(Session& session, const IpAddress& address);

}  // namespace ovenbird::inspect
