#pragma once

#include <deque>

#include "host/openflow.hpp"
#include "node/dns/address_cache.hpp"
#include "node/dns/answer_reader.hpp"
#include "node/dns/revalidation.hpp"
#include "node/dns/tap_flows.hpp"
#include "node/sync/reconciler.hpp"

namespace ovenbird::node {

// Reads the cluster DNS's answers to the pods that are under a rule with names, and holds each back until its
// addresses are in force. No other pod's packets come here.
class AnswerTap : AgentContext {
 public:
  AnswerTap(const AgentContext& context, AddressCache& cache);
  // Removes its flows, so that the pods' look-ups go on without a pause.
  ~AnswerTap();

  // Whether the pod's answers are read, or need not be.
  bool covers(const kube::Key& pod) const;

 private:
  struct HeldFrame {
    TappedFrame tapped;
    std::int64_t barrier = 0;
    Deadline given_up;
  };

  std::vector<IpAddress> servers() const;
  std::vector<Tap> taps_of(const kube::Key& pod, const std::vector<IpAddress>& servers) const;
  std::set<Tap> wanted_taps() const;
  Task<> run();
  Task<> receive(std::shared_ptr<host::OpenFlowChannel> channel);
  Task<> keep_up(host::OpenFlowChannel& channel);
  void on_message(std::string_view message);
  std::string release();

  AddressCache& cache_;
  AnswerReader reader_;
  Revalidation revalidation_;
  // By the pod's port.
  std::map<std::uint32_t, std::deque<HeldFrame>> held_;
  std::set<Tap> installed_;
  Deadline refresh_at_ = kNever;
  bool awaits_barrier_ = false;
  bool is_connected_ = false;
  std::uint32_t datagrams_ = 0;
  log::LastError last_error_{"reading pods' DNS answers"};
};

}  // namespace ovenbird::node
