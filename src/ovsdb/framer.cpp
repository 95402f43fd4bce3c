#include "ovsdb/framer.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ovenbird::ovsdb {

constexpr std::size_t kLargestMessage = 256 * kMebibyte;
constexpr int kDeepest = 64;

void Framer::feed(std::string_view bytes, FunctionRef<void(std::string_view)> on_message) {
  std::size_t start = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char c = bytes[i];
    if (in_string_) {
      in_string_ = escaped_ || c != '"';
      escaped_ = !escaped_ && c == '\\';
    } else if (depth_ == 0 && c != '{') {
      if (!trim(bytes.substr(i, 1)).empty())
        fail("expected a JSON-RPC message, not {}", quote(bytes.substr(i, 20)));
      start = i + 1;
    } else if (c == '"') {
      in_string_ = true;
    } else if (c == '{' || c == '[') {
      if (++depth_ > kDeepest) fail("a JSON-RPC message is nested more than {} levels deep", kDeepest);
    } else if ((c == '}' || c == ']') && --depth_ == 0) {
      const std::string_view tail = bytes.substr(start, i + 1 - start);
      start = i + 1;
      if (partial_.empty()) {
        on_message(tail);
      } else {
        on_message(std::exchange(partial_, {}).append(tail));
      }
    }
  }
  partial_ += bytes.substr(start);
  if (partial_.size() > kLargestMessage) fail("a JSON-RPC message is larger than 256 MiB");
}

void split_json(std::string_view container, FunctionRef<void(std::string_view, std::string_view)> visit) {
  container = trim(container);
  if (!container.starts_with('{') && !container.starts_with('[')) fail("expected a JSON object or array");
  std::string_view key;
  std::size_t start = 1;
  int depth = 0;
  for (std::size_t at = 0; at < container.size(); ++at) {
    const char c = container[at];
    if (c == '"') {
      const std::size_t opening = at++;
      while (at < container.size() && container[at] != '"') at += container[at] == '\\' ? 2 : 1;
      if (depth == 1 && container[0] == '{' && key.data() == nullptr)
        key = container.substr(opening + 1, at - opening - 1);
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == ':' && depth == 1) {
      start = at + 1;
    } else if (c == ',' ? depth == 1 : (c == '}' || c == ']') && --depth == 0) {
      const std::string_view value = trim(container.substr(start, at - start));
      if (!value.empty()) visit(key, value);
      if (c != ',') return;
      key = {};
      start = at + 1;
    }
  }
  fail("a JSON object or array has no end");
}

}  // namespace ovenbird::ovsdb
