#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace ovenbird {

// A failure that the outside world caused. Its text is fit to show to a user.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, int error_number = 0)
      : std::runtime_error(message), error_number_(error_number) {}

  // The errno behind the failure, or 0.
  int error_number() const { return error_number_; }

 private:
  int error_number_;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// As fail(), with the reason that errno gives appended.
template <class... Args>
[[noreturn]] void fail_errno(fmt::format_string<Args...> format, Args&&... args) {
  const int number = errno;
  throw Error(
      fmt::format(format, std::forward<Args>(args)...) + ": " + std::generic_category().message(number),
      number);
}

}  // namespace ovenbird
