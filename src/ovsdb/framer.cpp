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

}  // namespace ovenbird::ovsdb
