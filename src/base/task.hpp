#pragma once

// Asio 1.81's awaitable.hpp uses std::exchange without including its header.
#include <utility>
// Keep this one second.
#include <boost/asio/awaitable.hpp>
#include <chrono>

namespace ovenbird {

namespace asio = boost::asio;
using namespace std::chrono_literals;

// GCC 12 destroys a braced temporary twice when it stands in a co_await expression. Name it first.
template <class T = void>
using Task = asio::awaitable<T>;

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using Deadline = Clock::time_point;

inline Deadline after(Duration duration) { return Clock::now() + duration; }
inline constexpr Deadline kNever = Deadline::max();

}  // namespace ovenbird
