#pragma once

#include "node/inquiry_server.hpp"

namespace ovenbird::node {

// Checks what other programs do on the host. What blocks pods becomes an Event on the Node. Anything tied to
// a NIC that the agent has bridged raises StaleConfig.
class HostAudit : AgentContext {
 public:
  HostAudit(const AgentContext& context, InquiryServer& inquiries);

  // Another program has changed its nftables rules.
  void on_foreign_rules() { work_.pull(); }

 private:
  Task<> run();
  Task<> check_uplink();
  Task<> report_findings();

  InquiryServer& inquiries_;
  Trigger work_;
  log::LastError last_error_{"looking at the host's other programs"};
};

}  // namespace ovenbird::node
