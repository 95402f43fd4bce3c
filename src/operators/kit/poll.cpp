#include "operators/kit/poll.hpp"

#include "kube/client.hpp"

namespace ovenbird::operators {

struct Poll::State {
  Loop& loop;
  kube::Config server;
  std::string path;
  std::function<void()> changed;  // Empty once the Poll has been destroyed.
  Duration period{};
  Answer latest;
  Trigger hurry{loop};
};

namespace {

constexpr auto kAnswerTimeout = 10s;
constexpr std::size_t kLongestAnswer = std::size_t{64} * 1024;

// On a new connection each time, so that a Service is asked and not one of its pods.
Task<Answer> ask_once(Poll::State& state) {
  kube::Client client(state.loop, state.server);
  const kube::Request request{.path = state.path, .timeout = kAnswerTimeout};
  const Deadline deadline = after(kAnswerTimeout);
  Answer answer{Answer::Outcome::unreachable};
  const std::function<void(std::string_view)> consume = [&](std::string_view data) {
    answer.outcome = Answer::Outcome::answered;
    answer.status = 200;
    if (answer.text.append(data).size() > kLongestAnswer || Clock::now() > deadline) fail("it does not end");
  };
  try {
    co_await client.stream(request, consume);
  } catch (const kube::ApiError& error) {
    answer = {Answer::Outcome::answered, error.status, error.message};
  } catch (const Error&) {
    answer = {Clock::now() >= deadline ? Answer::Outcome::silent : Answer::Outcome::unreachable};
  }
  co_return answer;
}

Task<> keep_asking(std::shared_ptr<Poll::State> state) {
  Backoff backoff(1s, 10s);
  while (state->changed) {
    const Answer answer = co_await ask_once(*state);
    if (std::exchange(state->latest, answer) != answer && state->changed) state->changed();
    if (answer.is_good()) backoff.reset();
    co_await state->hurry.wait(after(answer.is_good() ? state->period : backoff.next()));
  }
}

}  // namespace

Poll::Poll(Loop& loop, kube::Config server, std::string path, std::function<void()> changed)
    : state_(std::make_shared<State>(loop, std::move(server), std::move(path), std::move(changed))) {
  loop.spawn(keep_asking(state_));
}

Poll::~Poll() { state_->changed = nullptr; }

void Poll::set_period(Duration period) {
  if (period < std::exchange(state_->period, period)) state_->hurry.pull();
}

const Answer& Poll::latest() const { return state_->latest; }

}  // namespace ovenbird::operators
