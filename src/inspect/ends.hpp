#pragma once

#include "inspect/places.hpp"

namespace ovenbird::inspect {

struct TraceOptions {
  std::string from;
  std::string to;
  std::string protocol;  // By default each that the port has, or TCP.
  std::optional<Family> family;
  std::string via;      // The node where a packet from the outside enters.
  std::string backend;  // A pod, or an address.
  // As the pod's annotation has it, or the name of its interface.
  std::string network;
};

// The packet that the user's two ends stand for, and where it sets out.
struct TraceStart {
  Document node;
  Arrival arrival;
  std::string from;  // In words.
  std::string to;
  // What the client has to look up first, if anything.
  std::string name;
  Document client;  // If it is a pod.
  Document service;
  // To one of the Service's own addresses, which a headless one lacks.
  bool is_to_service = false;
  // Where it goes on from a physical network.
  std::optional<SecondaryPort> target_port;
  // Set if the sender has no route for it.
  std::optional<Drop> drop;
};

// One for each protocol. An end that is mistyped, is not there or has no address is an Error that says so.
std::vector<TraceStart> resolve_ends(Session& session, const TraceOptions& options);

}  // namespace ovenbird::inspect
