#pragma once

#include "inspect/ends.hpp"

namespace ovenbird::inspect {

struct Trace {
  std::string from;
  std::string to;
  Packet sent;
  Packet last;  // As it is delivered, or dropped.
  std::vector<Hop> hops;
  std::optional<Drop> drop;
  // A sentence, if a Service sends it to a port that the pod does not declare.
  std::string wrong_port;
  // Of the port's other protocols, and of the client's look-up.
  std::vector<std::string> notes;

  // A sentence each.
  std::string question() const;
  std::string verdict() const;
};

// Asks one node after another.
Trace trace(Session& session, const TraceStart& start);

json::object to_json(const Trace& trace);

void run_trace(const CommonOptions& common, const TraceOptions& options);

}  // namespace ovenbird::inspect
