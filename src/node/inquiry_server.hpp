#pragma once

#include "kube/inquiries.hpp"
#include "node/dns/name_resolver.hpp"
#include "node/host/host_controller.hpp"

namespace ovenbird::node {

// Answers this node's Inquiries. The work is done by a process of its own,
// so that no question can hold the agent up, bring it down or leave it larger.
class InquiryServer : AgentContext {
 public:
  // `describe` gives what the agent has to say of itself.
  InquiryServer(const AgentContext& context, const HostController& host, NameResolver& resolver,
                std::function<json::object()> describe);

  // What an Inquiry with that question would get.
  Task<json::object> ask(json::object question);

 private:
  // Waits a few seconds for what the agent knows now to reach the datapath. "pending" names what has not.
  Task<json::object> await_applied();

  const HostController& host_;
  NameResolver& resolver_;
  std::function<json::object()> describe_;
  kube::InquiryWatch watch_;
};

}  // namespace ovenbird::node
