#pragma once

#include "base/json.hpp"

namespace ovenbird::operators::neutron {

// Keystone's `auth` object for one cloud of a clouds.yaml, which a secure.yaml may add to. Without a name, it
// is the only cloud. The files' URLs are not read. An Error never has any of their values.
json::object read_clouds_file(const std::string& clouds, const std::string& secure, const std::string& name);

}  // namespace ovenbird::operators::neutron
