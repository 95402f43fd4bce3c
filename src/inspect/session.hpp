#pragma once

#include "inspect/blocking.hpp"
#include "inspect/path.hpp"
#include "kube/client.hpp"
#include "kube/object.hpp"

namespace ovenbird::inspect {

// What every command takes.
struct CommonOptions {
  kube::ConfigSource kube;
  std::string name_space;
  std::string output = "text";
};

// The user's connection to the cluster. Each call blocks.
class Session {
 public:
  explicit Session(const CommonOptions& options);

  // That of -n, or else the context's.
  const std::string& name_space() const { return name_space_; }

  // Absent where there is no such object, or no such kind.
  Document find(const kube::Resource& kind, const std::string& name_space, const std::string& name);
  // As find(), but an absence is an Error that offers a similar name.
  Document get(const kube::Resource& kind, const std::string& name_space, const std::string& name);
  std::vector<Document> list(const kube::Resource& kind, const std::string& name_space = {},
                             const std::string& labels = {}, const std::string& fields = {});
  Document create(const kube::Resource& kind, const std::string& name_space, json::object object);
  void remove(const kube::Resource& kind, const Document& object);
  // `query` has the API's options, such as container=NAME.
  std::string log_of(const Document& pod, const std::string& query = {});

  const std::vector<Document>& nodes();
  std::vector<Document> agent_pods();

  // An agent's answer. One that is down, or that cannot answer, is an Error.
  Document ask(const Document& node, const json::object& question);
  // Side by side. Where ask() would fail, the answer has only "error"; but a denial is still an Error.
  std::vector<Document> ask_all(const std::vector<Document>& nodes, const json::object& question);

 private:
  struct Round;
  Task<> inquire_in_turn(Round& round);
  Task<Document> inquire(Document node, json::object question);
  Task<Document> await_answer(Document inquiry, int seconds);
  Task<std::string> why_agent_is_down(std::string node);

  Loop loop_;
  kube::Client client_;
  std::string name_space_;
  std::optional<std::vector<Document>> nodes_;
};

// The JSON in one of the k8s.ovn.org annotations. Absent where it is missing or malformed.
Document ovn_annotation(const Document& object, std::string_view name);
// Those that the kubelet gives first, and then all others.
std::vector<IpAddress> addresses_of_node(const Document& node);
std::vector<IpAddress> addresses_of_pod(const Document& pod);

}  // namespace ovenbird::inspect
