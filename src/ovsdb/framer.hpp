#pragma once

#include <string>
#include <string_view>

#include "base/function_ref.hpp"

namespace ovenbird::ovsdb {

// Finds where each message of a JSON-RPC stream ends. Nothing but the nesting of brackets marks that.
class Framer {
 public:
  // Anything but objects, or one past 256 MiB or 64 levels, is an Error.
  void feed(std::string_view bytes, FunctionRef<void(std::string_view)> on_message);

 private:
  std::string partial_;
  int depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

// Visits the text of each value in an object or array, and its key as it is written. A parser's index would
// be several times the size of a whole database's rows, so those are cut apart first.
void split_json(std::string_view container,
                FunctionRef<void(std::string_view key, std::string_view value)> visit);

}  // namespace ovenbird::ovsdb
