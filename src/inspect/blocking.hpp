#pragma once

#include <exception>
#include <optional>

#include "base/error.hpp"
#include "base/loop.hpp"
#include "operators/kit/document.hpp"

// These commands do one thing after another, so they wait for each task where they start it.
namespace ovenbird::inspect {

inline Task<> keep_outcome(Task<> task, std::optional<std::exception_ptr>& outcome) {
  try {
    co_await std::move(task);
    outcome = nullptr;
  } catch (const Error&) {
    outcome = std::current_exception();
  }
}

template <class T>
Task<> keep_result(Task<T> task, std::optional<T>& result) {
  result = co_await std::move(task);
}

inline void finish(Loop& loop, Task<> task) {
  std::optional<std::exception_ptr> outcome;
  loop.spawn(keep_outcome(std::move(task), outcome));
  loop.run_until([&] { return outcome.has_value(); }, kNever);
  if (outcome && *outcome) std::rethrow_exception(*outcome);
}

template <class T>
T finish(Loop& loop, Task<T> task) {
  std::optional<T> result;
  finish(loop, keep_result(std::move(task), result));
  return std::move(result).value_or(T());
}

inline operators::Document parse_document(std::string_view text) {
  return operators::Document(parse_value(text));
}

}  // namespace ovenbird::inspect
