#pragma once

#include "inspect/places.hpp"

namespace ovenbird::inspect {

// A connection that no NetworkPolicy allows, as the isolated pod sees it.
struct Refusal {
  bool is_ingress = true;
  Packet packet;
  Document pod;
  Document peer;  // Absent unless it is a pod.
  Document peer_namespace;
};

// Which rule of these policies comes nearest to allowing it, and why it does not, in a sentence. Nothing if
// they have no rule.
std::string nearest_rule(const std::vector<Document>& policies, const Refusal& refusal);

// The same with a space before it, from the cluster's objects. `direction` is ingress or egress.
std::string nearest_rule(Session& session, const Packet& packet, const std::string& direction);

}  // namespace ovenbird::inspect
