#pragma once

#include "inspect/check/cases.hpp"
#include "inspect/check/fixtures.hpp"

namespace ovenbird::inspect {

// The self-test's cases for secondary networks, on a layer2 and a layer3 network of its own.
class NetworkCases {
 public:
  NetworkCases(Session& session, Fixtures& fixtures, const TestSetup& setup)
      : session_(session), fixtures_(fixtures), setup_(setup) {}

  // Creates the networks, a policy and a server.
  void create();
  // Once that runs.
  std::vector<Case> plan();

  // Those of a pod on both networks.
  static json::object annotations(const Fixtures& fixtures);

 private:
  Session& session_;
  Fixtures& fixtures_;
  const TestSetup& setup_;
  const Document& there_ = setup_.test_nodes[setup_.test_nodes.size() > 1 ? 1 : 0].node;
  Document server_;
  // Why they are missing, or nothing.
  std::string no_networks_, no_policy_;
};

}  // namespace ovenbird::inspect
