#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/loop.hpp"

namespace ovenbird::support {

// Long enough for a busy machine. Only a test that fails waits this long.
inline constexpr auto kTimeout = 60s;

// A new folder that is removed with all that it holds.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  ~Folder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }
  // Makes the folders on the way, and returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::string path_;
};

// Sets an environment variable, or with null removes it, until it is destroyed.
class Variable {
 public:
  Variable(std::string name, const char* value);
  Variable(const Variable&) = delete;
  ~Variable();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

// The text of the Error that the call ends in, or "no error".
std::string error_of(const std::function<void()>& call);

int count(std::string_view text, std::string_view part);

// A loopback address that no other process uses, so that ports can be fixed. Each index gives another.
std::string own_address(int index = 0);

// Runs the loop until the condition holds. False if it never does.
inline bool eventually(Loop& loop, const std::function<bool()>& condition) {
  return loop.run_until(condition, after(kTimeout));
}

// Runs the loop until the task ends, and throws what it threw.
void finish(Loop& loop, Task<> task);

template <class T>
Task<> store_result(Task<T> task, std::shared_ptr<std::optional<T>> result) {
  T value = co_await std::move(task);
  result->emplace(std::move(value));
}

template <class T>
T finish(Loop& loop, Task<T> task) {
  const auto result = std::make_shared<std::optional<T>>();
  finish(loop, store_result(std::move(task), result));
  return std::move(**result);
}

}  // namespace ovenbird::support
