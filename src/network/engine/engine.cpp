#include "network/engine/engine.hpp"

#include <algorithm>

namespace ovenbird::network {

void Topic::changed() const {
  for (const auto& [stage, key] : readers) stage->schedule(key);
}

void Source::changed(const kube::Key& key) {
  for (Stage* stage : read_at_own_key_) stage->schedule(key);
  for (Stage* stage : read_in_own_namespace_) {
    if (stage->scope_ == Scope::name_space) {
      stage->schedule(key);
    } else {
      stage->pending_namespaces_.insert(key.name_space);
    }
  }
  for (Stage* stage : read_whole_) stage->all_pending_ = true;
  if (const auto* topic = lookup(read_at_other_key_.entries, key)) topic->changed();
  wake();
}

void Source::wake() const {
  if (!engine_.is_running_) engine_.wake_();
}

void Inputs::read(const Source& source, const kube::Key& key) {
  if (stage_ == nullptr) return;
  if (stage_->scope_ == Scope::name_space ? key.name_space == key_->name_space : key == *key_) {
    source.read_at_own_key_.insert(stage_);
  } else {
    source.read_at_other_key_.read(*this, key);
  }
}

void Inputs::read_namespace(const Source& source, const Symbol& name_space) {
  if (stage_ == nullptr) return;
  (name_space == key_->name_space ? source.read_in_own_namespace_ : source.read_whole_).insert(stage_);
}

void Inputs::read_all(const Source& source) {
  if (stage_ != nullptr) source.read_whole_.insert(stage_);
}

void Inputs::read(Topic& topic) {
  if (stage_ != nullptr && topics_.insert(&topic).second) topic.readers.emplace(stage_, *key_);
}

Stage& Stage::for_each(const Source& source) {
  if (!contains(key_sources_, &source)) key_sources_.push_back(&source);
  source.read_at_own_key_.insert(this);
  return *this;
}

void Stage::schedule(const kube::Key& key) {
  // The first run takes every key anyway.
  if (has_run_) pending_.insert(scope_ == Scope::name_space ? kube::Key{key.name_space} : key);
}

std::size_t Stage::run_pending() {
  has_run_ = true;
  if (std::exchange(all_pending_, false)) {
    pending_namespaces_ = {Symbol()};
    if (key_sources_.empty()) pending_.emplace();
  }
  for (const Symbol& name_space : std::exchange(pending_namespaces_, {})) {
    for (const Source* source : key_sources_)
      source->visit_keys(name_space, [this](const kube::Key& key) { schedule(key); });
  }
  const std::set<kube::Key> keys = std::exchange(pending_, {});
  for (const kube::Key& key : keys) run(key);
  return keys.size();
}

void Stage::run(const kube::Key& key) {
  Inputs in;
  in.stage_ = this;
  in.key_ = &key;
  function_(key, in);
  if (const auto before = topics_read_.extract(key)) {
    for (Topic* topic : before.mapped()) {
      if (in.topics_.contains(topic)) continue;
      topic->readers.erase({this, key});
      // The callback destroys the topic, so it is moved out first.
      if (topic->readers.empty()) std::exchange(topic->on_unread, {})();
    }
  }
  if (!in.topics_.empty()) topics_read_[key] = std::move(in.topics_);
}

Stage& Engine::add(Phase phase, Stage::Function function, Scope scope) {
  return stages_.emplace(phase, Stage(scope, std::move(function)))->second;
}

void Engine::run(Phase last) {
  is_running_ = true;
  for (auto at = stages_.begin(); at != stages_.upper_bound(last);) {
    const std::size_t runs = at->second.run_pending();
    runs_ += runs;
    at = runs > 0 ? stages_.begin() : std::next(at);
  }
  is_running_ = false;
}

bool Engine::has_listed_demands() const {
  return std::ranges::all_of(demanded, [](const auto& watch) { return watch->is_listed; });
}

bool Engine::synced(Inputs& in) const {
  return std::ranges::all_of(watches, [&](const WatchSpec& watch) { return watch.synced(in); });
}

}  // namespace ovenbird::network
