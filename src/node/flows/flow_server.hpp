#pragma once

#include "node/flows/flow_query.hpp"
#include "node/flows/flow_recorder.hpp"

namespace ovenbird::node {

// Answers FlowQueries and ClusterFlowQueries. Each namespace's are answered in turn and at a limited pace, so
// that no tenant can keep the agent busy or others waiting.
class FlowServer : AgentContext {
 public:
  explicit FlowServer(const AgentContext& context);

 private:
  struct Query {
    kube::Key key;
    std::string uid;
    network::FlowFilter filter;
    std::int64_t seconds = 0;
    bool follows = false;
    std::int64_t renewals = 0;

    static Query read(JsonValue object, kube::Head& head);
    bool operator==(const Query& other) const { return uid == other.uid && renewals == other.renewals; }
  };
  struct Asked {
    Query query;
    Deadline arrived;
    Deadline expires;
    bool is_answered = false;
    bool is_followed = false;
    std::int64_t reports = 0;
    // What a follower has not been told yet.
    FlowFindings news;
    Deadline next_news = Deadline::min();
  };
  // The queries of one namespace, or of the whole cluster.
  struct Queue {
    std::map<std::string, Asked> by_uid;
    // It has used up its share until then.
    Deadline paid_until = Deadline::min();
  };

  void on_query(const Query* before, const Query* after);
  void visit_followers(FunctionRef<void(Asked&)> visit);
  void update_following();
  Task<> serve(Symbol name_space);
  static Deadline due_at(const Asked& asked);
  Duration cost_of_query() const;
  Task<> remove_abandoned();
  Task<> answer(Symbol name_space, std::string uid);
  FlowFindings begin(Asked& asked);
  Task<> report(Query query, std::int64_t sequence, FlowFindings findings);
  Asked* find(const Symbol& name_space, const std::string& uid);

  FlowRecorder recorder_;
  Signal news_{loop_};
  std::map<Symbol, Queue> queues_;
  // Queries that have expired, or were one too many. With their UIDs.
  std::map<kube::Key, std::string> abandoned_;
  Signal has_abandoned_{loop_};
  // Whoever has a namespace now is not shown the flows of an earlier one of that name.
  std::map<Symbol, network::Second> namespace_created_;
  kube::Store<Query> of_namespaces_, of_cluster_;
  kube::Watch namespace_watch_, cluster_watch_;
};

}  // namespace ovenbird::node
