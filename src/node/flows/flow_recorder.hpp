#pragma once

#include "network/flows/flow_history.hpp"
#include "node/flows/connection_scan.hpp"
#include "node/flows/drop_causes.hpp"
#include "node/flows/drop_metrics.hpp"
#include "node/flows/drop_tap.hpp"

namespace ovenbird::node {

// What a node has to say to one query.
struct FlowFindings {
  network::FlowCounts flows;
  // Drops that came faster than they were recorded.
  std::uint64_t skipped = 0;
  // Flows that are too many to tell.
  std::uint64_t omitted = 0;
  // A history is not complete before this time. 0 if it covers all that was asked for, or is not kept.
  network::Second drops_since = 0;
  network::Second allowed_since = 0;
  std::string problem;
};

// Keeps this node's history of flows.
class FlowRecorder : AgentContext {
 public:
  explicit FlowRecorder(const AgentContext& context);

  // Looks at the connection table, unless a look that began after `asked_at` will do.
  Task<> scan(Deadline asked_at);
  // Puts the drops so far into the history.
  Task<> explain_pending();
  // Since that time. Allowed flows are those of the last scan(), and of the history if there is one.
  FlowFindings find(const network::FlowFilter& filter, network::Second start);
  // While this is on, the connection table is read every few seconds.
  void follow_connections(bool on);

  // These are told of what is new.
  std::function<void(const network::Flow&, const network::FlowCount&)> on_flow;
  std::function<void(std::uint64_t)> on_skipped;

 private:
  Task<> record_drops();
  void skip(std::uint64_t count);
  Task<> keep_scanning();
  Task<> scan_now();

  const network::Second started_ = network::current_second();
  PodFinder pods_;
  Trigger has_pending_{loop_};
  bool is_explaining_ = false;
  Signal explained_{loop_};
  std::map<DroppedPacket, std::uint32_t> pending_;
  DropCauses causes_;
  network::FlowHistory drops_;
  network::Timeline skipped_;
  DropMetrics metrics_;
  Counter skipped_metric_;
  std::optional<DropTap> tap_;

  network::FlowHistory allowed_;
  ConnectionScan last_scan_;
  std::string scan_problem_;
  Deadline scan_began_ = Deadline::min();
  Deadline next_scan_ = Deadline::min();
  bool is_scanning_ = false;
  bool is_following_ = false;
  Signal scans_{loop_};
};

}  // namespace ovenbird::node
