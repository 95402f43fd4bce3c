#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/error.hpp"

namespace ovenbird {

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

std::string read_file(const std::string& path, std::size_t limit) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_errno("cannot read {}", path);
  return read_all(file.get(), path, limit);
}

std::string read_all(int fd, std::string_view name, std::size_t limit) {
  std::string content;
  std::array<char, 16384> chunk{};
  for (;;) {
    const ssize_t count = read(fd, chunk.data(), chunk.size());
    if (count == 0) return content;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_errno("cannot read {}", name);
    content.append(chunk.data(), count);
    if (content.size() > limit) fail("{} is larger than the limit of {} bytes", name, limit);
  }
}

void write_all(const Fd& fd, std::string_view data, std::string_view name) {
  while (!data.empty()) {
    const ssize_t count = write(fd.get(), data.data(), data.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_errno("cannot write {}", name);
    data.remove_prefix(count);
  }
}

void replace_file(const std::string& path, std::string_view content, mode_t mode) {
  std::error_code absent;
  if (std::filesystem::file_size(path, absent) == content.size() &&
      read_file(path, content.size()) == content) {
    return;
  }
  const std::string draft = path + ".tmp";
  {
    const Fd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
    if (!file) fail_errno("cannot write {}", draft);
    write_all(file, content, draft);
    if (fsync(file.get()) != 0) fail_errno("cannot write {}", draft);
  }
  if (rename(draft.c_str(), path.c_str()) != 0) fail_errno("cannot replace {}", path);
}

void make_directory(const std::string& path, mode_t mode) {
  std::error_code reported_below;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), reported_below);
  if (mkdir(path.c_str(), mode) != 0 && errno != EEXIST) fail_errno("cannot make the folder {}", path);
}

}  // namespace ovenbird
