#pragma once

#include <string>

#include "base/function_ref.hpp"
#include "base/json.hpp"

namespace ovenbird::preview {

// Reads as kubectl does, which is by YAML 1.1. Each document that is not empty is visited with its file and
// line. Malformed text is an Error.
void visit_yaml_documents(const std::string& text, const std::string& file,
                          FunctionRef<void(json::value, const std::string& origin)> visit);

}  // namespace ovenbird::preview
