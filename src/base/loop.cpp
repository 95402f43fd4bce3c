#include "base/loop.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <csignal>
#include <list>
#include <optional>
#include <random>

namespace ovenbird {
namespace {

constexpr std::size_t kPoolThreads = 4;

struct Context : asio::io_context {
  using asio::io_context::io_context;
  using asio::io_context::shutdown;
};

Task<> call(std::function<void()> work) {
  work();
  co_return;
}

}  // namespace

struct Loop::State {
  Context context{1};  // The number of threads that run it.
  std::optional<asio::thread_pool> pool;
  std::list<asio::thread_pool> threads;
  std::optional<asio::signal_set> signals;

  void close() {
    if (pool) {
      pool->stop();
      pool->join();
      pool.reset();
    }
    for (asio::thread_pool& thread : threads) thread.join();
    context.shutdown();
  }
};

Loop::Loop() : state_(std::make_unique<State>()) { std::signal(SIGPIPE, SIG_IGN); }

Loop::~Loop() { state_->close(); }

asio::io_context& Loop::context() { return state_->context; }

void Loop::spawn(Task<> task) {
  asio::post(context(), [this, task = std::move(task)]() mutable {
    asio::co_spawn(context(), std::move(task), [](const std::exception_ptr& escaped) {
      if (escaped) std::rethrow_exception(escaped);
    });
  });
}

void Loop::run() {
  try {
    context().run();
  } catch (...) {
    state_->close();
    throw;
  }
  state_->close();
}

void Loop::stop() { context().stop(); }

void Loop::on_termination(std::function<void()> handler) {
  state_->signals.emplace(context(), SIGTERM, SIGINT);
  state_->signals->async_wait([handler = std::move(handler)](boost::system::error_code error, int) {
    if (!error) handler();
  });
}

bool Loop::run_until(const std::function<bool()>& done, Deadline deadline) {
  const auto keep_running = asio::make_work_guard(context());
  context().restart();
  while (!done()) {
    if (Clock::now() >= deadline) return false;
    // The condition may also depend on things outside the loop.
    context().run_one_for(20ms);
  }
  return true;
}

Task<> Loop::sleep(Duration duration) {
  asio::steady_timer timer(context(), duration);
  co_await timer.async_wait(asio::use_awaitable);
}

Task<> Loop::offload(std::function<void()> work) {
  struct Thread {
    std::list<asio::thread_pool>& all;
    std::list<asio::thread_pool>::iterator at;
    ~Thread() { all.erase(at); }
  };
  const Thread thread{state_->threads, state_->threads.emplace(state_->threads.end(), 1)};
  co_await asio::co_spawn(*thread.at, call(std::move(work)), asio::use_awaitable);
}

Task<> Loop::offload_pooled(std::function<void()> work) {
  if (!state_->pool) state_->pool.emplace(kPoolThreads);
  co_await asio::co_spawn(*state_->pool, call(std::move(work)), asio::use_awaitable);
}

struct Signal::Waiters {
  std::list<asio::steady_timer*> timers;
};

Signal::Signal(Loop& loop) : loop_(loop), waiters_(std::make_shared<Waiters>()) {}

Signal::~Signal() = default;

void Signal::notify() {
  for (asio::steady_timer* timer : waiters_->timers) timer->cancel();
}

Task<> Signal::wait(Deadline deadline) {
  // Shares the list, because a loop that shuts down may destroy this task after the Signal.
  struct Place {
    std::shared_ptr<Waiters> waiters;
    std::list<asio::steady_timer*>::iterator at;
    ~Place() { waiters->timers.erase(at); }
  };
  asio::steady_timer timer(loop_.context(), deadline);
  const Place place{waiters_, waiters_->timers.insert(waiters_->timers.end(), &timer)};
  boost::system::error_code cancelled;
  co_await timer.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
}

Task<bool> Signal::until(std::function<bool()> done, Deadline deadline) {
  while (!done()) {
    if (Clock::now() >= deadline) co_return false;
    co_await wait(deadline);
  }
  co_return true;
}

void Trigger::pull() {
  if (!std::exchange(pulled_, true)) signal_.notify();
}

Task<bool> Trigger::wait(Deadline deadline) {
  if (pulled_) {
    // Let the rest of the loop run, however often work is asked for.
    co_await asio::post(loop_.context(), asio::use_awaitable);
  } else {
    co_await signal_.wait(deadline);
  }
  co_return std::exchange(pulled_, false);
}

Duration Backoff::next() { return jitter(std::exchange(next_, std::min(next_ * 2, longest_))); }

Duration jitter(Duration duration) {
  static std::minstd_rand generator{std::random_device{}()};
  return Duration(
      std::uniform_int_distribution<Duration::rep>(duration.count() / 2, duration.count())(generator));
}

}  // namespace ovenbird
