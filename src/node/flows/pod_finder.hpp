#pragma once

#include "network/flows/address_names.hpp"
#include "node/sync/reconciler.hpp"

namespace ovenbird::node {

// Asks the API server for the pods at some addresses, since the agent watches only those that it has rules
// for.
class PodFinder : AgentContext {
 public:
  // Anyone can cause drops, at any time. A scan of connections is what a user has asked for.
  enum class Purpose { drops, scan };

  explicit PodFinder(const AgentContext& context) : AgentContext(context) {}

  // A pod stays without a name if the answer is late, or too many have been asked for.
  Task<network::AddressNames> names_of(std::vector<IpAddress> addresses, Purpose purpose);

 private:
  struct Answer {
    network::FlowEnd end;
    Deadline expires;
  };
  struct Question {
    std::string node;
    std::vector<IpAddress> addresses;
  };

  std::vector<Question> questions_for(const std::vector<IpAddress>& addresses) const;
  bool spend_on_drops();
  Task<> ask(Question question);
  Task<> list(std::string field_selector);

  std::map<IpAddress, Answer> answers_;
  std::set<IpAddress> asked_;
  int requests_ = 0;
  Deadline paid_until_{};
  Signal progress_{loop_};
  log::LastError last_error_{"naming the pods of flows"};
};

}  // namespace ovenbird::node
