#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace ovenbird::preview {

struct Manifest {
  json::object object;
  std::string origin;  // The file and the line.
};

struct Manifests {
  std::vector<Manifest> objects;
  // The origins of documents that are no Kubernetes objects.
  std::vector<std::string> others;
};

// Adds the documents of YAML or JSON text, and the items of Lists. Malformed text is an Error.
void parse_manifests(const std::string& text, const std::string& file, Manifests& found);

// Each path is a file, a folder with all below it, or - for standard input.
Manifests read_manifests(const std::vector<std::string>& paths);

}  // namespace ovenbird::preview
