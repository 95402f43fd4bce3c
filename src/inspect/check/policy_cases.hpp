#pragma once

#include "inspect/check/cases.hpp"
#include "inspect/check/fixtures.hpp"

namespace ovenbird::inspect {

// The first namespace with multicast changes it for the whole cluster, so the self-test's is never the first.
bool uses_multicast(Session& session);

// The self-test's cases for policies and traffic controls. Their objects select only its own pods, and deny
// only ports beside its own.
class PolicyCases {
 public:
  static constexpr std::int64_t kLimitKbit = 1000;

  PolicyCases(Session& session, Fixtures& fixtures, const TestSetup& setup, bool has_multicast);

  // Creates the objects, and a server that is behind a NetworkPolicy.
  void create();
  // Once that runs.
  std::vector<Case> plan();
  // After the attempts, for the cases that have to leave a line in the node's log.
  void read_log(std::vector<Case>& cases);
  // After the traces: what the cluster's own policies or its domain have decided is skipped.
  void excuse(std::vector<Case>& cases) const;

 private:
  void create_cluster_policies();
  void create_namespaced();
  void plan_family(Family family, std::vector<Case>& cases) const;
  std::uint16_t port(int offset) const;
  std::string policy_name() const { return "ovenbird-" + fixtures_.name("policy"); }

  Session& session_;
  Fixtures& fixtures_;
  const TestSetup& setup_;
  const TestNode& here_ = setup_.test_nodes.front();
  const TestNode& there_ = setup_.test_nodes[setup_.test_nodes.size() > 1 ? 1 : 0];
  bool has_multicast_;
  Document guarded_;
  // Why each is missing, by kind, or nothing.
  std::map<std::string_view, std::string> missing_;
  std::string no_host_namespace_;
};

}  // namespace ovenbird::inspect
