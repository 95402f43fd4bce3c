#pragma once

#include "inspect/check/probe.hpp"
#include "inspect/trace.hpp"

// Which flows the self-test tries. This makes no request.
namespace ovenbird::inspect {

// A node, and what the self-test has put on it. Only the first two have more than a server and its Service.
struct TestNode {
  Document node;
  Document server;
  Document host_server;
  Document to_server;  // NodePort Services.
  Document to_host;
  Document to_local;    // With externalTrafficPolicy: Local.
  Document by_address;  // With an external IP.
  Document direct;      // Local, on the node's own address, and without node ports.

  std::string mode() const;
  // The routed mode has the flows of the local one.
  bool is_shared() const { return mode() == "shared"; }
};

// What a probe pod is there for. Objects select it by that.
enum class Role { plain, egress_ip, policies, limited, host, networks };

struct Case {
  std::string flow;
  std::string title;
  std::string client;  // The node of its pod; or nothing for the machine that runs the command.
  std::string target;  // The node where it ends, or enters.
  Attempt attempt;
  Role role = Role::plain;
  std::string skipped;  // Why it is not tried.

  Outcome outcome;
  std::optional<Trace> trace;
  std::string trace_failure;

  bool has_failed() const { return !outcome.failure.empty(); }
};

struct TestSetup {
  std::vector<TestNode> test_nodes;
  std::vector<Family> families;
  std::uint16_t port = 0;
  std::optional<SocketAddress> outside;  // A TCP server beyond the cluster.
  // Why some of a TestNode's objects are missing.
  std::string no_host_servers;
  std::string no_external_ips;
  std::string no_node_ports;
  // This machine's address as the nodes see it, in the families in which it reaches them.
  PerFamily<std::optional<IpAddress>> own_address;
  std::optional<IpAddress> egress_ip;
  std::string egress_node;
  bool has_dns = false;
};

std::vector<Case> plan_cases(const TestSetup& setup);

// Unspecified where it has none of the family.
IpAddress address_in(const std::vector<IpAddress>& addresses, Family family);

}  // namespace ovenbird::inspect
