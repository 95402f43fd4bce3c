#pragma once

#include <chrono>

#include "base/error.hpp"

namespace ovenbird::kube {

// A response with an error status.
class ApiError : public Error {
 public:
  ApiError(int code, const std::string& text, std::chrono::nanoseconds delay = {})
      : Error(fmt::format("the API server answered {}: {}", code, text)),
        status(code),
        message(text),
        retry_after(delay) {}

  int status;
  std::string message;  // The server's own words.
  std::chrono::nanoseconds retry_after;
};

// 0 where the server has given no answer.
inline int status_of(const Error& error) {
  const auto* refusal = dynamic_cast<const ApiError*>(&error);
  return refusal != nullptr ? refusal->status : 0;
}

inline constexpr int kUnauthorized = 401;
inline constexpr int kForbidden = 403;
inline constexpr int kNotFound = 404;
inline constexpr int kConflict = 409;
inline constexpr int kGone = 410;
inline constexpr int kTooManyRequests = 429;

}  // namespace ovenbird::kube
