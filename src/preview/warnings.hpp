#pragma once

#include "preview/access.hpp"

// What a preview calls out.
namespace ovenbird::preview {

void warn_of_lost_essentials(const std::vector<Essential>& essentials, const Ends& ends, Access& access,
                             std::vector<Warning>& warnings);

// Objects that would not be enforced as they are written, and pods whose source address would change.
void warn_of_lowering(const Ends& ends, const Both<Lowering>& lowerings, std::vector<Warning>& warnings);

// Selectors that match nothing and ports that nobody declares: in the objects of the change, and in others
// where the change makes it so.
void warn_of_dead_rules(const Change& change, const Settings& settings, const Ends& ends,
                        std::vector<Warning>& warnings);

}  // namespace ovenbird::preview
