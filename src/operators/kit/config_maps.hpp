#pragma once

#include "operators/kit/pass.hpp"

// The ConfigMaps and Secrets that carry files to pods.
namespace ovenbird::operators {

using Files = std::map<std::string, std::string>;

// Applies an immutable ConfigMap NAME-SUFFIX-HASH, and returns its name. So changed files reach pods by a
// rollout, and never under a running one. It keeps the three newest older ones, and any that a pod or a
// template of `users` mounts.
std::string store_files(Pass& pass, std::string_view suffix, const Files& files,
                        const std::vector<const Resource*>& users);

void store_secret(Pass& pass, const std::string& name, const Files& files);

}  // namespace ovenbird::operators
