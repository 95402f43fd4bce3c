#pragma once

#include <string>

namespace ovenbird::host {

// Makes the table `inet ovenbird` hold exactly `body`, in one transaction. Blocks.
//
// The kernel gives rules back in another spelling, so `receipt_path` records how the table read after the
// last write. While it reads the same and `body` is the same, nothing is written, across restarts too.
// True when it has written.
bool ensure_nftables(const std::string& body, const std::string& receipt_path);

}  // namespace ovenbird::host
