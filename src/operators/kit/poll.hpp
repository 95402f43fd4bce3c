#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/loop.hpp"
#include "kube/config.hpp"

namespace ovenbird::operators {

struct Answer {
  enum class Outcome { not_asked_yet, answered, unreachable, silent };

  Outcome outcome = Outcome::not_asked_yet;
  int status = 0;
  std::string text;  // The body of a good answer, and the message of any other.

  bool is_good() const { return status >= 200 && status < 300; }
  bool operator==(const Answer&) const = default;
};

// Repeats a GET for as long as it lives: once in each period, and sooner while the answer is not good.
class Poll {
 public:
  // `changed` is called when the answer differs from the last.
  Poll(Loop& loop, kube::Config server, std::string path, std::function<void()> changed);
  Poll(const Poll&) = delete;
  ~Poll();

  // A shorter period than before makes it ask at once.
  void set_period(Duration period);
  const Answer& latest() const;

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace ovenbird::operators
