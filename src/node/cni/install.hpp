#pragma once

#include "node/options.hpp"

namespace ovenbird::node {

// Copies ovenbird-cni from beside this program to where the runtime looks for plugins.
void install_cni_plugin(const Options& options);

// Writes the network's configuration. The runtime, and with it the Node, turns ready on seeing it. Plugins
// that others have chained to ours stay.
void install_cni_config(const Options& options);

// Tells the plugin that the agent is ready at this moment.
void mark_ready(const Options& options);

// An agent installs it before it changes anything else.
bool has_cni_plugin(const Options& options);

bool has_multus(const Options& options);
void remove_cni(const Options& options);

}  // namespace ovenbird::node
