#pragma once

#include "network/engine/tables.hpp"

namespace ovenbird::network {

// The objects of one kind, as far as some stage needs them. No two scopes may have an object in common.
template <class View>
class OnDemand : public Stored<View> {
 public:
  struct WatchScope {
    Symbol name_space;
    std::string label_selector;

    auto operator<=>(const WatchScope&) const = default;
  };

  OnDemand(Engine& engine, WatchSpec spec) : Stored<View>(engine), engine_(engine), spec_(std::move(spec)) {
    feeds_.on_erase = [this](const WatchScope& scope) {
      const std::shared_ptr<Feed> feed = feeds_.entries.at(scope).state;
      for (const auto& [key, view] : feed->store.all()) this->set(key, std::nullopt);
      engine_.demanded.erase(feed);
      ++engine_.demand_revision;
    };
  }

  // The scope is watched for as long as some stage calls this. True once its objects are here.
  bool need(Inputs& in, const WatchScope& scope = {}) {
    const auto [feed, is_new] = feeds_.read(in, scope);
    if (is_new) {
      feed = std::make_shared<Feed>(*this, scope);
      engine_.demanded.insert(feed);
      ++engine_.demand_revision;
    }
    return feed->is_listed;
  }

  bool is_listed(const WatchScope& scope = {}) const {
    const auto* found = lookup(feeds_.entries, scope);
    return found != nullptr && found->state->is_listed;
  }

 private:
  struct Feed : DemandedWatch {
    Feed(OnDemand& table, const WatchScope& scope)
        : DemandedWatch{table.spec_, scope.name_space},
          store(
              [&table](const View* before, const View* after) {
                table.set(kube::key_of(before, after),
                          after != nullptr ? std::optional(*after) : std::nullopt);
              },
              [this, &table, scope] {
                is_listed = true;
                table.feeds_.entries.at(scope).changed();
                table.wake();
              }) {
      spec.label_selector = scope.label_selector;
      spec.sink = &store;
    }

    kube::Store<View> store;
  };

  Engine& engine_;
  WatchSpec spec_;
  Topics<WatchScope, std::shared_ptr<Feed>> feeds_;
};

}  // namespace ovenbird::network
