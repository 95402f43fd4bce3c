#pragma once

#include <fcntl.h>
#include <sys/file.h>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ovenbird::node {

// Empty while another process has a lock on the folder.
inline Fd try_lock(const std::string& folder) {
  Fd lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) fail_errno("cannot open {}", folder);
  return flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : Fd();
}

// Whoever holds it is alone in changing the host.
inline Fd lock_run_dir(const std::string& folder) {
  make_directory(folder, 0700);
  Fd lock = try_lock(folder);
  if (!lock) fail("another node agent is running with --run-dir {}", folder);
  return lock;
}

}  // namespace ovenbird::node
