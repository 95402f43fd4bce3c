#pragma once

#include "base/interned.hpp"
#include "network/engine/tables.hpp"
#include "network/model/pod_scopes.hpp"

namespace ovenbird::network {

class PodFeed;

// A RemotePod as it is kept, in a quarter of the memory.
struct PeerPod {
  PeerPod(RemotePod pod, const PodFeed* its_feed);

  std::span<const IpAddress> addresses() const { return {own_addresses.data(), address_count}; }
  bool operator==(const PeerPod&) const = default;

  Interned<PodTraits> traits;
  Symbol node;
  Symbol workload;
  const PodFeed* feed;
  std::array<IpAddress, 2> own_addresses;
  std::uint8_t address_count = 0;
  bool is_only_annotated;
};

// The pods of other nodes, as far as some feature needs them. The agent opens a feed for each of scopes().
class RemotePods : public Stored<PeerPod> {
 public:
  RemotePods(Engine& engine, Table<Namespace>& namespaces);

  // Adds a need for the selection's pods, or with -1 takes one back.
  void need(const PodSelection& selection, int change);

  // Brings scopes() up to date.
  void derive_scopes();
  const std::set<PodScope>& scopes() const { return scopes_; }
  // Rises when scopes() changes, or a feed has its first list.
  std::uint64_t revision() const { return revision_; }
  // One of scopes() that no feed has listed yet, or null.
  const PodScope* missing() const { return missing_; }

 private:
  friend class PodFeed;
  void put(const kube::Key& key, PeerPod pod);
  void erase(const kube::Key& key, const PodFeed* feed);
  // Those of the feed's pods that `keeps` refuses.
  void erase_all(const PodFeed& feed, FunctionRef<bool(const kube::Key&)> keeps);
  void find_missing();

  const Table<Namespace>& namespaces_;
  std::map<PodSelection, int> needs_;
  bool are_scopes_stale_ = false;
  std::set<PodScope> scopes_;
  bool is_widened_ = false;
  std::uint64_t revision_ = 0;
  std::set<const PodFeed*> listed_;
  const PodScope* missing_ = nullptr;
  // Feeds may overlap. The table has a pod as the first one gives it, and the others' copies wait here.
  std::map<std::pair<kube::Key, const PodFeed*>, PeerPod> spares_;
};

// Where the watch of one scope delivers.
class PodFeed final : public kube::Sink {
 public:
  PodFeed(RemotePods& pods, PodScope its_scope) : scope(std::move(its_scope)), pods_(pods) {}
  PodFeed(const PodFeed&) = delete;

  void put(RemotePod pod);
  // Takes its pods out of the table, as it must before it is destroyed.
  void close();

  bool is_listed() const { return pods_.listed_.contains(this); }
  std::size_t size() const { return size_; }

  void upsert(JsonValue object, kube::Head& head) override;
  void erase(const kube::Key& key) override;
  void keep(const kube::Key& key) override;
  void begin_list() override { listing_.emplace(); }
  void end_list() override;

  const PodScope scope;

 private:
  friend class RemotePods;
  RemotePods& pods_;
  // Without a value, a pod stays as it was.
  std::optional<std::map<kube::Key, std::optional<PeerPod>>> listing_;
  mutable std::size_t size_ = 0;
};

// The field selector for the pods that a RemotePod may stand for.
inline constexpr std::string_view kRunningPods =
    "spec.hostNetwork=false,status.phase!=Succeeded,status.phase!=Failed";

}  // namespace ovenbird::network
