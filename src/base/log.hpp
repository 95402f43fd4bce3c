#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace ovenbird::log {

enum class Level { debug, info, warning, error };

void set_level(Level level);
// One JSON object to a line, in place of text.
void set_json(bool is_wanted);
bool is_json();
bool enabled(Level level);
void write(Level level, std::string_view message);

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::debug)) write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

// The last error of something that is retried. Logs when it begins, changes and ends.
class LastError {
 public:
  explicit LastError(std::string subject) : subject_(std::move(subject)) {}

  void report(std::string_view cause);
  void clear();
  // Empty while all is well.
  const std::string& cause() const { return cause_; }

 private:
  std::string subject_;
  std::string cause_;
};

}  // namespace ovenbird::log
