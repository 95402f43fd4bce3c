#pragma once

#include <set>

#include "inspect/session.hpp"
#include "network/flows/flow.hpp"
#include "node/flows/flow_query.hpp"

namespace ovenbird::inspect {

// What the agents have reported.
struct FlowAnswer {
  network::FlowCounts flows;
  // Drops that came too fast to be recorded.
  std::uint64_t skipped = 0;
  // What the flows lack, in a sentence each.
  std::vector<std::string> notes;
  // A node has not answered, or not told of all its connections.
  bool lacks_connections = false;
  // Some node's history of allowed connections goes back only this far. 0 if all go back as far as was asked.
  network::Second allowed_since = 0;
};

// A question to all agents, for as long as this lives.
class FlowQuery {
 public:
  // For all namespaces if `name_space` is empty. A user who may not ask gets an Error that names the role.
  FlowQuery(Session& session, std::string name_space, json::object spec);
  FlowQuery(const FlowQuery&) = delete;
  ~FlowQuery();

  // Waits for every node's first report, up to the session's timeout.
  FlowAnswer first();
  // What is new, as soon as there is something. Nothing once the user has interrupted the command.
  std::optional<FlowAnswer> next();

  bool has_any_answer() const { return !answered_.empty(); }
  // From a query for all namespaces: the agents' configuration.
  const Document& settings() const { return settings_; }

 private:
  Task<> listen(std::chrono::seconds time);
  bool listen_until(const std::function<bool()>& done, Deadline deadline);
  void read(const Document& report);
  FlowAnswer take();
  std::string who_is_missing();

  Session& session_;
  std::string name_space_;
  const node::FlowKinds& kinds_;
  Document query_;
  std::string position_;
  bool is_listening_ = false;
  // The watch may outlive this object.
  std::shared_ptr<bool> is_wanted_ = std::make_shared<bool>(true);
  bool is_following_ = false;
  bool is_interrupted_ = false;
  std::optional<Error> failure_;
  Deadline renew_at_;
  std::int64_t renewals_ = 0;

  std::set<std::string> answered_;
  // Only ready nodes are waited for.
  std::set<std::string> ready_answered_;
  std::size_t nodes_ = 0;
  Document settings_;
  FlowAnswer news_;
  // The nodes, by what has to be said of them.
  std::map<std::string, std::vector<std::string>> remarks_;
  // By the flow without it.
  std::map<network::Flow, Symbol> services_;
};

// Hours, minutes and seconds in the user's time zone, with the date unless it is today's.
std::string local_time(network::Second time);

}  // namespace ovenbird::inspect
