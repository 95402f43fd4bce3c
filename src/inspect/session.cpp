#include "inspect/session.hpp"

#include <numeric>

#include "base/containers.hpp"
#include "kube/inquiries.hpp"
#include "kube/node_label.hpp"

namespace ovenbird::inspect {
namespace {

constexpr std::size_t kInquiriesAtOnce = 32;
constexpr const char* kAgentLabels = "app.kubernetes.io/name=ovenbird,app.kubernetes.io/component=node";

std::string list_path(const kube::Resource& kind, const std::string& name_space, const std::string& labels,
                      const std::string& fields) {
  return fmt::format("{}?labelSelector={}&fieldSelector={}", kind.path(name_space), url_escape(labels),
                     url_escape(fields));
}

std::string suggestion(const std::vector<Document>& objects, const std::string& name) {
  const auto distance = [&](const Document& each) {
    return each.name().starts_with(name + "-") ? 1 : edit_distance(each.name(), name);
  };
  const auto nearest = std::ranges::min_element(objects, {}, distance);
  return nearest != objects.end() && distance(*nearest) <= 2
             ? fmt::format("; did you mean {}?", nearest->name())
             : "";
}

// The chart has the kubelet keep the end of a failed agent's log.
std::string last_error_of(const Document& container) {
  const Document ended = container["state"]["terminated"].otherwise(container["lastState"]["terminated"]);
  const std::string log = ended["message"].text();
  const std::vector<std::string_view> lines = split(log, '\n');
  if (!lines.empty()) return fmt::format("; its last error: {}", lines.back());
  if (ended)
    return fmt::format("; it ended with {} (status {})", ended["reason"].text("an error"),
                       ended["exitCode"].number());
  const Document waiting = container["state"]["waiting"];
  return waiting ? "; " + waiting["message"].text(waiting["reason"].text()) : "";
}

}  // namespace

Session::Session(const CommonOptions& options)
    : client_(loop_, kube::load_config(options.kube)),
      name_space_(options.name_space.empty() ? client_.config().default_namespace : options.name_space),
      timeout_(options.timeout) {}

Document Session::find(const kube::Resource& kind, const std::string& name_space, const std::string& name) {
  return Document(finish(loop_, client_.find(kind.path(name_space, name))));
}

Document Session::get(const kube::Resource& kind, const std::string& name_space, const std::string& name) {
  if (Document found = find(kind, name_space, name)) return found;
  std::string hint;
  try {
    hint = suggestion(list(kind, name_space), name);
  } catch (const kube::ApiError&) {
    hint.clear();  // Whoever may not list gets no hint.
  }
  fail("there is no {} {}{}{}", kind.kind, name, name_space.empty() ? "" : " in the namespace " + name_space,
       hint);
}

std::vector<Document> Session::list(const kube::Resource& kind, const std::string& name_space,
                                    const std::string& labels, const std::string& fields) {
  return Document(finish(loop_, client_.find(list_path(kind, name_space, labels, fields))))["items"].items();
}

Document Session::create(const kube::Resource& kind, const std::string& name_space, json::object object) {
  object["apiVersion"] = kind.api_version;
  object["kind"] = kind.kind;
  return Document(finish(loop_, client_.create(kind.path(name_space), std::move(object))));
}

void Session::remove(const kube::Resource& kind, const Document& object) {
  finish(loop_, client_.remove(kind.path(object.name_space(), object.name()), object.uid()));
}

std::string Session::log_of(const Document& pod, const std::string& query) {
  return finish(loop_, client_.send({.path = kube::kPods.path(pod.name_space(), pod.name()) + "/log?" + query,
                                     .timeout = 10s}));
}

const std::vector<Document>& Session::nodes() {
  if (!nodes_) nodes_ = list(kube::kNodes);
  return *nodes_;
}

std::vector<Document> Session::agent_pods() {
  std::vector<Document> pods = list(kube::kPods, {}, kAgentLabels);
  // Anyone can label a pod, and the self-test runs these pods' image on the hosts' network.
  std::erase_if(pods, [](const Document& pod) {
    return !pod["spec"]["hostNetwork"].flag() || pod.controller()["name"].text() != "ovenbird-node";
  });
  return pods;
}

Document Session::ask(const Document& node, const json::object& question) {
  const Document answer = ask_all({node}, question).front();
  if (answer["error"]) throw Error(answer["error"].text());
  return answer;
}

struct Session::Round {
  const std::vector<Document>& nodes;
  const json::object& question;
  std::vector<Document> answers;
  std::size_t next = 0;
  std::size_t running = 0;
  std::string refusal;
};

std::vector<Document> Session::ask_all(const std::vector<Document>& nodes, const json::object& question) {
  Round round{nodes, question, std::vector<Document>(nodes.size())};
  for (; round.running < std::min(nodes.size(), kInquiriesAtOnce); ++round.running)
    loop_.spawn(inquire_in_turn(round));
  loop_.run_until([&] { return round.running == 0; }, kNever);
  if (!round.refusal.empty()) throw Error(round.refusal);
  return std::move(round.answers);
}

Task<> Session::inquire_in_turn(Round& round) {
  while (round.next < round.nodes.size() && round.refusal.empty()) {
    const std::size_t at = round.next++;
    try {
      round.answers[at] = co_await inquire(round.nodes[at], round.question);
    } catch (const kube::ApiError& error) {
      round.refusal =
          error.status == kube::kNotFound
              ? "Ovenbird's pod network is not installed in this cluster, or is of an older release"
          : error.status == kube::kForbidden
              ? fmt::format(
                    "you may not ask the node agents; that takes the ClusterRole ovenbird-inspect ({})",
                    error.what())
              : error.what();
    } catch (const Error& error) {
      round.answers[at] = Document(json::object{{"error", error.what()}});
    }
  }
  --round.running;
}

Task<Document> Session::create_inquiry(std::string recipient, json::array owners, json::object question) {
  json::object metadata{{"generateName", "inquiry-"}, {"ownerReferences", std::move(owners)}};
  metadata["labels"] = json::object{{kube::kNodeLabel, kube::node_label(recipient)}};
  json::object object{{"apiVersion", kube::kInquiries.api_version},
                      {"kind", kube::kInquiries.kind},
                      {"metadata", std::move(metadata)}};
  question["timeoutSeconds"] = timeout_.count();
  object["spec"] = {{"node", recipient}, {"question", std::move(question)}};
  json::object created = co_await client_.create(kube::kInquiries.path(), std::move(object));
  co_return Document(std::move(created));
}

Document Session::ask_neutron_operator(const json::object& question) {
  const Document inquiry = finish(loop_, create_inquiry(kube::kNeutronOperatorRecipient, {}, question));
  const Document answer = finish(loop_, await_answer(inquiry, timeout_));
  if (answer["error"]) fail("{}", answer["error"].text());
  if (answer) return answer;
  remove(kube::kInquiries, inquiry);
  fail("the Neutron operator does not answer within {} s; see that it runs", timeout_.count());
}

Task<Document> Session::inquire(Document node, json::object question) {
  // The agent deletes the Inquiry. If none answers, it goes with its Node.
  json::array owners;
  owners.push_back({{"apiVersion", "v1"}, {"kind", "Node"}, {"name", node.name()}, {"uid", node.uid()}});
  const Document inquiry = co_await create_inquiry(node.name(), std::move(owners), std::move(question));

  const std::chrono::seconds first_wait = std::min<std::chrono::seconds>(timeout_, 2s);
  Document answer = co_await await_answer(inquiry, first_wait);
  std::string cause;
  if (!answer) cause = co_await why_agent_is_down(node.name());
  if (!answer && cause.empty() && timeout_ > first_wait)
    answer = co_await await_answer(inquiry, timeout_ - first_wait);
  if (answer["error"]) fail("the agent on {} cannot answer: {}", node.name(), answer["error"].text());
  if (answer) co_return answer;
  co_await client_.remove(kube::kInquiries.path({}, inquiry.name()), inquiry.uid());
  if (cause.empty())
    cause = node.is("Ready")
                ? fmt::format("does not answer within {} s; it may be busy, so try a longer --timeout",
                              timeout_.count())
                : "does not answer: the node is not Ready";
  fail("the agent on {} {}", node.name(), cause);
}

Task<Document> Session::await_answer(Document inquiry, std::chrono::seconds time) {
  Document answer;
  const std::function<bool(const Document&)> read = [&](const Document& object) {
    answer = object["status"];
    return !answer;
  };
  co_await watch(list_path(kube::kInquiries, {}, {}, "metadata.name=" + inquiry.name()),
                 inquiry.resource_version(), time, read);
  co_return answer;
}

Task<> Session::watch(std::string collection, std::string resource_version, std::chrono::seconds time,
                      std::function<bool(const Document&)> on_object) {
  struct Enough {};
  const kube::Request request{.path = fmt::format("{}&watch=true&timeoutSeconds={}&resourceVersion={}",
                                                  collection, time.count(), url_escape(resource_version)),
                              .timeout = time + 30s};
  std::string pending;
  const std::function<void(std::string_view)> read = [&](std::string_view bytes) {
    pending += bytes;
    for (auto end = pending.find('\n', pending.size() - bytes.size()); end != std::string::npos;
         end = pending.find('\n')) {
      const Document event = parse_document(std::string_view(pending).substr(0, end));
      pending.erase(0, end + 1);
      const Document object = event["object"];
      if (event["type"].text() == "ERROR")
        throw kube::ApiError(static_cast<int>(object["code"].number()), object["message"].text());
      if (event["type"].text() != "DELETED" && !on_object(object)) throw Enough();
    }
  };
  // The API server refuses the first watch of a kind while it fills its cache, as it does when it is busy.
  for (const Deadline deadline = after(30s);;) {
    Duration delay = 200ms;
    try {
      co_await client_.stream(request, read);
      co_return;
    } catch (const Enough&) {
      co_return;
    } catch (const kube::ApiError& error) {
      if (error.status != kube::kTooManyRequests || Clock::now() >= deadline) throw;
      delay = std::max<Duration>(delay, error.retry_after);
    }
    pending.clear();
    co_await loop_.sleep(delay);
  }
}

Task<std::string> Session::last_warning_of(Document pod) {
  const kube::Request request{
      .path = kube::kPods.path(pod.name_space(), pod.name()) + "/log?container=agent&tailLines=200",
      .timeout = 5s};
  std::string log;
  try {
    log = co_await client_.send(request);
  } catch (const Error&) {
    co_return "";
  }
  std::string_view last;
  for (const std::string_view line : split(log, '\n')) {
    if (line.contains("Z warning ") || line.contains("Z error ") || line.contains(R"("warning")"))
      last = line;
  }
  co_return std::string(last);
}

// Nothing where its pod is ready, where that cannot be seen, or where agents do not run in pods.
Task<std::string> Session::why_agent_is_down(std::string node) {
  json::object pods;
  try {
    pods = co_await client_.get(list_path(kube::kPods, {}, kAgentLabels, {}) + "&limit=1");
    if (find_array(pods, {"items"}).empty()) co_return "";
    pods = co_await client_.get(list_path(kube::kPods, {}, kAgentLabels, "spec.nodeName=" + node));
  } catch (const kube::ApiError&) {
    co_return "";
  }
  std::string cause = "is down: the node has no ovenbird-node pod";
  for (const Document& pod : Document(std::move(pods))["items"].items()) {
    cause = fmt::format("is down: its pod {}/{} is not running", pod.name_space(), pod.name());
    for (const Document& container : pod["status"]["containerStatuses"].items()) {
      if (container["name"].text() != "agent") continue;
      if (!container["state"]["running"]) {
        cause += last_error_of(container);
        continue;
      }
      if (container["ready"].flag()) co_return "";
      const std::string logged = co_await last_warning_of(pod);
      const std::string error = logged.empty() ? last_error_of(container) : "; its last error: " + logged;
      co_return error.empty() ? "" : "is not ready" + error;
    }
  }
  co_return cause;
}

std::size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at)
      diagonal = std::exchange(
          row[at], std::min({row[at] + 1, row[at - 1] + 1, diagonal + (letter != other[at - 1] ? 1 : 0)}));
  }
  return row.back();
}

Document ovn_annotation(const Document& object, std::string_view name) {
  try {
    return parse_document(object.annotation(fmt::format("k8s.ovn.org/{}", name)));
  } catch (const Error&) {
    return {};
  }
}

std::vector<IpAddress> addresses_of_node(const Document& node) {
  std::vector<IpAddress> addresses;
  for (const Document& entry : node["status"]["addresses"].items()) {
    const auto address = IpAddress::parse(entry["address"].text());
    if (address && entry["type"].text() == "InternalIP") addresses.push_back(*address);
  }
  for (const Document& entry : ovn_annotation(node, "host-cidrs").items()) {
    const auto subnet = Subnet::parse(entry.text());
    if (subnet && !contains(addresses, subnet->address)) addresses.push_back(subnet->address);
  }
  return addresses;
}

std::vector<IpAddress> addresses_of_pod(const Document& pod) {
  std::vector<IpAddress> addresses;
  for (const Document& entry : pod["status"]["podIPs"].items()) {
    if (const auto address = IpAddress::parse(entry["ip"].text())) addresses.push_back(*address);
  }
  return addresses;
}

}  // namespace ovenbird::inspect
