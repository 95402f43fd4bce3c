#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace ovenbird {

// Owns a file descriptor.
class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20;

// A file longer than `limit` bytes is an Error.
std::string read_file(const std::string& path, std::size_t limit = 16 * kMebibyte);
std::string read_all(int fd, std::string_view name, std::size_t limit);

// Readers see the old content or the new, whole. A file that already has this content is not touched.
void replace_file(const std::string& path, std::string_view content, mode_t mode);

// Makes the folder and its parents; `mode` applies to the folder itself when it is new.
void make_directory(const std::string& path, mode_t mode);

void write_all(const Fd& fd, std::string_view data, std::string_view name);

}  // namespace ovenbird
