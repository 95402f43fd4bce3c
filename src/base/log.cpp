#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/json.hpp"
#include "base/metrics.hpp"

namespace ovenbird::log {
namespace {

constexpr const char* kTextLine = "%Y-%m-%dT%H:%M:%S.%eZ %l %v";

bool writes_json = false;

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("ovenbird", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(kTextLine, spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

// spdlog has the same levels in the same order, after its "trace".
auto native(Level level) { return static_cast<spdlog::level::level_enum>(static_cast<int>(level) + 1); }

}  // namespace

void set_level(Level level) { logger().set_level(native(level)); }

void set_json(bool is_wanted) {
  writes_json = is_wanted;
  logger().set_pattern(
      is_wanted ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})" : kTextLine,
      spdlog::pattern_time_type::utc);
}

bool is_json() { return writes_json; }

bool enabled(Level level) { return logger().should_log(native(level)); }

void write(Level level, std::string_view message) {
  if (level >= Level::warning) error_counter().increment();
  const std::string line = writes_json ? json::serialize(json::string(message)) : std::string(message);
  logger().log(native(level), spdlog::string_view_t(line.data(), line.size()));
}

void LastError::report(std::string_view cause) {
  if (cause == cause_) return;
  cause_ = cause;
  warning("{}: {}", subject_, cause_);
}

void LastError::clear() {
  if (cause_.empty()) return;
  cause_.clear();
  info("{}: recovered", subject_);
}

}  // namespace ovenbird::log
