#include "support/support.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ovenbird::support {
namespace {

struct Outcome {
  bool done = false;
  std::exception_ptr thrown;
};

Task<> record(Task<> task, std::shared_ptr<Outcome> outcome) {
  try {
    co_await std::move(task);
  } catch (...) {
    outcome->thrown = std::current_exception();
  }
  outcome->done = true;
}

}  // namespace

Folder::Folder() : path_(std::filesystem::temp_directory_path() / "ovenbird-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) fail_errno("cannot make {}", path_);
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Folder::write(std::string_view name, std::string_view content) const {
  std::string file = *this / name;
  std::filesystem::create_directories(std::filesystem::path(file).parent_path());
  replace_file(file, content, 0700);
  return file;
}

Variable::Variable(std::string name, const char* value) : name_(std::move(name)) {
  if (const char* before = std::getenv(name_.c_str())) before_ = before;
  value != nullptr ? setenv(name_.c_str(), value, 1) : unsetenv(name_.c_str());
}

Variable::~Variable() { before_ ? setenv(name_.c_str(), before_->c_str(), 1) : unsetenv(name_.c_str()); }

std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

int count(std::string_view text, std::string_view part) {
  int found = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

std::string own_address(int index) {
  // A process id has at most 22 bits.
  const int pid = getpid();
  return fmt::format("127.{}.{}.{}", (index + 1) * 64 + (pid >> 16), (pid >> 8) & 255, pid & 255);
}

void finish(Loop& loop, Task<> task) {
  const auto outcome = std::make_shared<Outcome>();
  loop.spawn(record(std::move(task), outcome));
  if (!eventually(loop, [&] { return outcome->done; })) throw std::logic_error("a task did not end");
  if (outcome->thrown) std::rethrow_exception(outcome->thrown);
}

}  // namespace ovenbird::support
