#pragma once

#include "inspect/check/probe.hpp"
#include "inspect/session.hpp"

namespace ovenbird::inspect {

// Ends the self-test, on its way through the clean-up.
struct Interrupted {};

// The objects that the self-test makes.
class Fixtures {
 public:
  // Makes the namespace unless it is there, with multicast if asked. From here on, Ctrl-C is an Interrupted.
  Fixtures(Session& session, const std::string& name_space, const Document& agent_pod, std::uint16_t port,
           bool has_multicast);

  const std::string& name_space() const { return name_space_; }
  std::uint16_t port() const { return port_; }
  // Its objects' names, which nothing else has.
  std::string name(std::string_view suffix) const { return fmt::format("{}-{}", run_, suffix); }

  bool owns_namespace() const { return static_cast<bool>(own_namespace_); }

  struct Probe {
    std::string suffix;
    std::string node;
    bool is_on_host = false;
    // A pod with no attempts answers. One with attempts makes them.
    std::vector<Attempt> attempts;
    // What selector() picks it by, in the place of its suffix.
    std::string part;
    std::vector<IpAddress> groups;
    json::object annotations;
    // It answers on every IPv4 address, and not only on those in its status.
    bool is_on_any_address = false;
  };
  Document add_pod(const Probe& probe);
  json::object selector(std::string_view part) const;
  json::object namespace_selector() const;
  // A cluster-scoped one with a name of this run's goes with the namespace, if that is this run's own.
  Document add(const kube::Resource& kind, const std::string& name, json::object object,
               bool is_namespaced = true);
  // Of every family that the cluster has, for one pod. Its port is port() and the offset.
  Document add_service(const std::string& suffix, const Document& pod, json::object spec, int offset = 0);
  // For the pods of the part "egress".
  Document add_egress_ip(const IpAddress& address);

  // The pods as they are once each runs or has failed, or after a minute.
  std::vector<Document> await_pods(const std::vector<Document>& pods);
  // Until each Service has a ready endpoint in each of its families, or for half a minute.
  void await_endpoints();
  static void heed_interruption();
  // False when the time is up first.
  static bool await(const std::function<bool()>& done, Duration timeout);

  // Returns what it could not delete. A further Ctrl-C ends the waiting.
  std::vector<std::string> clear();

 private:
  // Those of this run.
  std::vector<Document> list(const kube::Resource& kind);

  Session& session_;
  std::string run_;
  std::uint16_t port_;
  std::string name_space_;
  Document agent_pod_;
  std::vector<std::pair<const kube::Resource*, Document>> made_;
  Document own_namespace_;
};

// What a cluster's rules forbid is skipped: `why` gets the cause. Does nothing if it has one already.
Document unless_refused(std::string& why, std::string_view what, const std::function<Document()>& make);

// Why a pod does not run, or nothing.
std::string pod_problem(Session& session, const Document& pod);

}  // namespace ovenbird::inspect
