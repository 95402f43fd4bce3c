#pragma once

#include "kube/watch.hpp"
#include "network/engine/engine.hpp"

namespace ovenbird::network {

// Runs the watches that an engine demands.
class DemandedWatches {
 public:
  using OptionsFor = std::function<kube::WatchOptions(const WatchSpec&)>;

  DemandedWatches(kube::Client& client, const Engine& engine, OptionsFor options_for)
      : client_(client), engine_(engine), options_for_(std::move(options_for)) {}

  // After each run of the engine.
  void follow();

  // Why one of them is not running, or nothing.
  std::string last_error() const;

 private:
  kube::Client& client_;
  const Engine& engine_;
  OptionsFor options_for_;
  std::uint64_t followed_ = 0;
  std::map<std::shared_ptr<DemandedWatch>, kube::Watch> open_, stopping_;
};

}  // namespace ovenbird::network
