#pragma once

#include <map>

#include "base/containers.hpp"
#include "base/loop.hpp"
#include "base/symbol.hpp"

namespace ovenbird::operators::neutron {

// Bounds the work that is under way at once. One namespace gets half, so that it cannot hold up the others.
class WorkSlots {
 public:
  WorkSlots(Loop& loop, int count) : count_(count), freed_(loop) {}

  Task<> take(Symbol name_space) {
    co_await freed_.until([&] {
      const int* own = lookup(by_namespace_, name_space);
      return taken_ < count_ && (own == nullptr || *own < count_ / 2);
    });
    ++taken_;
    add_count(by_namespace_, name_space, +1);
  }

  void give_back(const Symbol& name_space) {
    --taken_;
    add_count(by_namespace_, name_space, -1);
    freed_.notify();
  }

 private:
  int count_;
  int taken_ = 0;
  std::map<Symbol, int> by_namespace_;
  Signal freed_;
};

}  // namespace ovenbird::operators::neutron
