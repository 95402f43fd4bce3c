#include "network/model/remote_pods.hpp"

namespace ovenbird::network {

PeerPod::PeerPod(RemotePod pod, const PodFeed* its_feed)
    : traits(std::move(pod.traits)),
      node(std::move(pod.node)),
      workload(std::move(pod.workload)),
      feed(its_feed),
      is_only_annotated(pod.is_only_annotated) {
  for (const IpAddress& address : pod.addresses | std::views::take(own_addresses.size()))
    own_addresses[address_count++] = address;
}

RemotePods::RemotePods(Engine& engine, Table<Namespace>& namespaces)
    : Stored(engine), namespaces_(namespaces) {
  namespaces.observe([this](const kube::Key&, auto, auto) { are_scopes_stale_ = true; });
}

void RemotePods::need(const PodSelection& selection, int change) {
  const std::size_t before = needs_.size();
  add_count(needs_, selection, change);
  // Most policies pick some pods of their own namespace, which another need often has whole.
  const bool is_covered = !selection.name_space.empty() &&
                          !selection.pods.for_request().requirements.empty() &&
                          scopes_.contains({selection.name_space}) && (change > 0 || !is_widened_);
  are_scopes_stale_ |= needs_.size() != before && !is_covered;
}

void RemotePods::derive_scopes() {
  if (!std::exchange(are_scopes_stale_, false)) return;
  auto [now, is_widened] =
      scopes_for(transformed(needs_, [](const auto& each) { return &each.first; }), namespaces_.peek());
  is_widened_ = is_widened;
  if (now == scopes_) return;
  scopes_ = std::move(now);
  find_missing();
}

void RemotePods::find_missing() {
  const auto found = std::ranges::find_if(scopes_, [this](const PodScope& scope) {
    return std::ranges::none_of(listed_, [&](const PodFeed* feed) { return feed->scope.covers(scope); });
  });
  missing_ = found != scopes_.end() ? &*found : nullptr;
  ++revision_;
}

void RemotePods::put(const kube::Key& key, PeerPod pod) {
  const PodFeed* feed = pod.feed;
  if (const PeerPod* known = peek(key); known == nullptr || known->feed == feed) {
    feed->size_ += known == nullptr ? 1 : 0;
    set(key, std::move(pod));
  } else if (spares_.insert_or_assign({key, feed}, std::move(pod)).second) {
    ++feed->size_;
  }
}

void RemotePods::erase(const kube::Key& key, const PodFeed* feed) {
  if (const PeerPod* known = peek(key); known == nullptr || known->feed != feed) {
    feed->size_ -= spares_.erase({key, feed});
    return;
  }
  --feed->size_;
  const auto spare = spares_.lower_bound({key, nullptr});
  const bool has_spare = spare != spares_.end() && spare->first.first == key;
  set(key, has_spare ? std::optional(std::move(spares_.extract(spare).mapped())) : std::nullopt);
}

void RemotePods::erase_all(const PodFeed& feed, FunctionRef<bool(const kube::Key&)> keeps) {
  if (feed.size() == 0) return;
  std::vector<kube::Key> gone;
  const Symbol& name_space = feed.scope.name_space;
  for (const auto& [key, pod] :
       name_space.empty() ? std::ranges::subrange(peek()) : peek_namespace(name_space)) {
    if ((pod.feed == &feed || spares_.contains({key, &feed})) && !keeps(key)) gone.push_back(key);
  }
  for (const kube::Key& key : gone) erase(key, &feed);
}

void PodFeed::put(RemotePod pod) {
  const kube::Key key = std::move(pod.key);
  if (listing_) {
    listing_->insert_or_assign(key, PeerPod(std::move(pod), this));
  } else {
    pods_.put(key, PeerPod(std::move(pod), this));
  }
}

void PodFeed::upsert(JsonValue object, kube::Head& head) {
  RemotePod pod = RemotePod::read(object, head);
  pod.key = head.key;
  put(std::move(pod));
}

void PodFeed::erase(const kube::Key& key) {
  if (listing_) {
    listing_->erase(key);
  } else {
    pods_.erase(key, this);
  }
}

void PodFeed::keep(const kube::Key& key) {
  if (listing_) listing_->try_emplace(key);
}

void PodFeed::end_list() {
  auto listed = *std::exchange(listing_, std::nullopt);
  pods_.erase_all(*this, [&](const kube::Key& key) { return listed.contains(key); });
  while (!listed.empty()) {
    const auto each = listed.extract(listed.begin());
    if (each.mapped()) pods_.put(each.key(), std::move(*each.mapped()));
  }
  if (!pods_.listed_.insert(this).second) return;
  pods_.find_missing();
  // The list may be empty, and the agent waits for it all the same.
  pods_.wake();
}

void PodFeed::close() {
  pods_.erase_all(*this, [](const kube::Key&) { return false; });
  pods_.listed_.erase(this);
  pods_.find_missing();
}

}  // namespace ovenbird::network
