#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace ovenbird {

template <class Signature>
class FunctionRef;

// A callback that is borrowed for the length of a call, so it costs no allocation.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
    requires std::is_invocable_r_v<Result, const F&, Args...>
  FunctionRef(const F& function)
      : target_(std::addressof(function)), call_([](const void* target, Args... args) -> Result {
          return (*static_cast<const F*>(target))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(target_, std::forward<Args>(args)...); }

 private:
  const void* target_;
  Result (*call_)(const void*, Args...);
};

}  // namespace ovenbird
