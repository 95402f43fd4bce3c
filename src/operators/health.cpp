#include "operators/health.hpp"

#include "base/error.hpp"
#include "kube/http.hpp"

namespace ovenbird::operators {

struct HealthCheck::State {
  std::string url;
  std::function<void()> changed;  // Empty once the check has been destroyed.
  Health latest;
};

namespace {

constexpr auto kHealthTimeout = 10s;

// On a new connection each time, so that it is the Service that is asked and not one pod.
Task<Health> ask_health(Loop& loop, std::string url) {
  kube::Http http(loop, {.url = std::move(url)});
  const kube::Request request{.path = "/", .timeout = kHealthTimeout};
  const Deadline deadline = after(kHealthTimeout);
  Health health{Health::Outcome::unreachable};
  try {
    kube::Transfer transfer(http, request, {}, {});
    co_await transfer.start();
    if (transfer.status() >= 200) health = {Health::Outcome::answered, transfer.status()};
  } catch (const Error&) {
    health.outcome = Health::Outcome::unreachable;
  }
  if (health.status == 0 && Clock::now() >= deadline) health.outcome = Health::Outcome::silent;
  co_return health;
}

Task<> keep_asking(Loop& loop, std::shared_ptr<HealthCheck::State> state) {
  Backoff backoff(1s, 10s);
  while (state->changed) {
    const Health health = co_await ask_health(loop, state->url);
    if (std::exchange(state->latest, health) != health && state->changed) state->changed();
    if (health.is_good()) backoff.reset();
    co_await loop.sleep(health.is_good() ? 30s : backoff.next());
  }
}

}  // namespace

HealthCheck::HealthCheck(Loop& loop, std::string url, std::function<void()> changed)
    : state_(std::make_shared<State>(std::move(url), std::move(changed))) {
  loop.spawn(keep_asking(loop, state_));
}

HealthCheck::~HealthCheck() { state_->changed = nullptr; }

const std::string& HealthCheck::url() const { return state_->url; }

Health HealthCheck::latest() const { return state_->latest; }

}  // namespace ovenbird::operators
