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
  // For an agent's answer.
  std::chrono::seconds timeout{15};
};

// The user's connection to the cluster. Each call blocks.
class Session {
 public:
  explicit Session(const CommonOptions& options);

  // That of -n, or else the context's.
  const std::string& name_space() const { return name_space_; }

  std::chrono::seconds timeout() const { return timeout_; }
  Loop& loop() { return loop_; }
  kube::Client& client() { return client_; }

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

  // Gives `on_object` each object that is added or changed after that resourceVersion, until it returns false
  // or the time is up. `collection` is a path with a query.
  Task<> watch(std::string collection, std::string resource_version, std::chrono::seconds time,
               std::function<bool(const Document&)> on_object);

  const std::vector<Document>& nodes();
  std::vector<Document> agent_pods();

  // An agent's answer. One that is down, or that cannot answer, is an Error.
  Document ask(const Document& node, const json::object& question);
  // Side by side. Where ask() would fail, the answer has only "error"; but a denial is still an Error.
  std::vector<Document> ask_all(const std::vector<Document>& nodes, const json::object& question);
  Document ask_neutron_operator(const json::object& question);

 private:
  struct Round;
  Task<Document> create_inquiry(std::string recipient, json::array owners, json::object question);
  Task<> inquire_in_turn(Round& round);
  Task<Document> inquire(Document node, json::object question);
  Task<Document> await_answer(Document inquiry, std::chrono::seconds time);
  // Nothing for a user who may not read its log.
  Task<std::string> last_warning_of(Document pod);
  Task<std::string> why_agent_is_down(std::string node);

  Loop loop_;
  kube::Client client_;
  std::string name_space_;
  std::chrono::seconds timeout_;
  std::optional<std::vector<Document>> nodes_;
};

// An object as the agents see it.
template <class View>
View read_view(const json::object& object) {
  View view;
  JsonParser().parse(json::serialize(object), [&](JsonValue value) {
    kube::Head head;
    view = View::read(value, head);
    view.key = head.key;
  });
  return view;
}

// How many letters have to be added, removed or changed.
std::size_t edit_distance(std::string_view one, std::string_view other);

// The JSON in one of the k8s.ovn.org annotations. Absent where it is missing or malformed.
Document ovn_annotation(const Document& object, std::string_view name);
// Those that the kubelet gives first, and then all others.
std::vector<IpAddress> addresses_of_node(const Document& node);
std::vector<IpAddress> addresses_of_pod(const Document& pod);

}  // namespace ovenbird::inspect
