#pragma once

#include "inspect/session.hpp"

// What the API server would refuse or fill in, found without a write: previews need no right to change
// anything.
namespace ovenbird::preview {

using inspect::Document;

// Holds a value to a schema of an OpenAPI document, and gives it the schema's defaults. `schemas` are the
// document's, by name. An unknown field is an Error, as it is for kubectl.
void conform(json::value& value, const Document& schema, const Document& schemas, const std::string& path);

// The rest of what Kubernetes asks of a NetworkPolicy's spec.
void check_network_policy(const Document& spec);

// The cluster's own schemas.
class Schemas {
 public:
  explicit Schemas(inspect::Session& session) : session_(session) {}

  // A kind that the cluster does not have is an Error.
  void conform_spec(const kube::Resource& kind, json::object& object);

 private:
  inspect::Session& session_;
  std::map<std::string_view, Document> by_version_;
};

}  // namespace ovenbird::preview
