#pragma once

#include <functional>
#include <memory>

#include "base/task.hpp"

namespace boost::asio {
class io_context;
}

namespace ovenbird {

// The event loop that owns a process's data. An object that spawns tasks must live for as long as its loop
// runs.
class Loop {
 public:
  Loop();
  ~Loop();

  asio::io_context& context();

  // Starts a task on a later turn. An exception that escapes it ends run() with that exception.
  void spawn(Task<> task);

  // Runs until stop(), then waits for blocking calls and destroys the tasks that are still suspended.
  void run();
  void stop();
  // What SIGTERM and SIGINT do.
  void on_termination(std::function<void()> handler);

  // Drives the loop from outside until `done` holds. False when the deadline comes first.
  bool run_until(const std::function<bool()>& done, Deadline deadline);

  Task<> sleep(Duration duration);

  // Makes a blocking call on a thread of its own, so that one which hangs holds up no other. `work` must not
  // touch the loop's data.
  Task<> offload(std::function<void()> work);
  // The same on a small thread pool, for frequent calls that wait for no other program.
  Task<> offload_pooled(std::function<void()> work);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A condition variable for tasks.
class Signal {
 public:
  explicit Signal(Loop& loop);
  ~Signal();

  void notify();

  // Until the next notify() or the deadline.
  Task<> wait(Deadline deadline = kNever);
  // Until `done` holds, which is checked now and at each notify(). False when the deadline comes first.
  Task<bool> until(std::function<bool()> done, Deadline deadline = kNever);

 private:
  struct Waiters;
  Loop& loop_;
  std::shared_ptr<Waiters> waiters_;
};

// Wakes the one task that does some work. Requests made while it is busy merge into one.
class Trigger {
 public:
  explicit Trigger(Loop& loop) : loop_(loop), signal_(loop) {}

  void pull();
  // True when pulled, false at the deadline.
  Task<bool> wait(Deadline deadline = kNever);

 private:
  Loop& loop_;
  Signal signal_;
  bool pulled_ = false;
};

// Delays between retries, doubling from `first` to `longest`, each shortened by a random part.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest), next_(first) {}

  Duration next();
  void reset() { next_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

// Between half of `duration` and all of it, so that many nodes do not act in step.
Duration jitter(Duration duration);

}  // namespace ovenbird
