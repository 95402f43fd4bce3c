#include "cluster/policy_status_writer.hpp"

#include "base/timestamp.hpp"
#include "network/api/annotations.hpp"
#include "network/api/cluster_policy.hpp"
#include "network/api/egress_firewall.hpp"
#include "network/api/egress_qos.hpp"

namespace ovenbird::cluster {
namespace {

// For the nodes to apply a change, or to say that they cannot.
constexpr auto kTimeToObject = 1s;

}  // namespace

struct PolicyStatusWriter::Kind {
  virtual ~Kind() = default;
  virtual void visit(FunctionRef<void(const kube::Resource&, const PolicyState&)> visitor) const = 0;
};

template <const kube::Resource& Resource>
struct PolicyStatusWriter::KindOf : Kind {
  struct View : PolicyState {
    static View read(JsonValue object, kube::Head& head) {
      return {PolicyState::read(Resource, object, head)};
    }
  };

  explicit KindOf(PolicyStatusWriter& owner)
      : policies([&owner](const View*, const View*) { owner.review(); }),
        watch(owner.client_, Resource, policies, {.absence_interval = network::kPolicyAbsenceInterval}) {}

  void visit(FunctionRef<void(const kube::Resource&, const PolicyState&)> visitor) const override {
    for (const auto& [key, policy] : policies.all()) visitor(Resource, policy);
  }

  kube::Store<View> policies;
  kube::Watch watch;
};

PolicyStatusWriter::PolicyStatusWriter(kube::Client& client, kube::EventRecorder& events,
                                       const kube::Lease& lease, const kube::Store<network::Node>& nodes)
    : client_(client), events_(events), lease_(lease), nodes_(nodes), work_(client.loop()) {
  kinds_.push_back(std::make_unique<KindOf<network::kClusterNetworkPolicies>>(*this));
  kinds_.push_back(std::make_unique<KindOf<network::kAdminNetworkPolicies>>(*this));
  kinds_.push_back(std::make_unique<KindOf<network::kBaselineAdminNetworkPolicies>>(*this));
  kinds_.push_back(std::make_unique<KindOf<network::kEgressFirewalls>>(*this));
  kinds_.push_back(std::make_unique<KindOf<network::kEgressQoses>>(*this));
  client.loop().spawn(run());
}

PolicyStatusWriter::~PolicyStatusWriter() = default;

std::vector<PolicyStatusWriter::Write> PolicyStatusWriter::decide() {
  if (!nodes_.synced()) return {};
  std::map<std::string, std::map<std::string, std::string>> failures;
  for (const auto& [key, node] : nodes_.all()) {
    for (const auto& [policy, cause] : network::read_policy_failures(node))
      failures[policy][key.name] = cause;
  }
  // A condition's time has no fraction.
  const std::string now = format_timestamp(std::chrono::system_clock::now()).substr(0, 19) + "Z";
  std::vector<Write> writes;
  for (const auto& each : kinds_) {
    each->visit([&](const kube::Resource& kind, const PolicyState& policy) {
      const kube::Reference reference{&kind, policy.key, policy.uid};
      if (!policy.problem.empty()) events_.warn(reference, "Unreadable", policy.problem);
      if (!policy.logging_problem.empty())
        events_.warn(reference, "MalformedAnnotation", policy.logging_problem);
      json::object status = status_patch(kind, policy, failures[reference.str()], now);
      if (status.empty()) return;
      writes.push_back(
          {kind.path(policy.key.name_space.str(), policy.key.name) + "/status",
           {{"metadata", {{"resourceVersion", policy.resource_version}}}, {"status", std::move(status)}}});
    });
  }
  return writes;
}

// A version gets its status only once it has stood for a moment.
Task<> PolicyStatusWriter::run() {
  Backoff backoff(1s, 30s);
  for (Deadline again_at = kNever;;) {
    co_await work_.wait(std::exchange(again_at, kNever));
    std::map<std::string, json::value> versions;
    for (const Write& write : decide()) versions[write.path] = write.patch.at("metadata");
    if (versions.empty()) continue;
    co_await client_.loop().sleep(kTimeToObject);
    for (const Write& write : decide()) {
      if (versions[write.path] != write.patch.at("metadata")) continue;
      try {
        if (!lease_.held()) fail("this process does not lead");
        co_await client_.merge_patch(write.path, write.patch);
        last_error_.clear();
        backoff.reset();
      } catch (const Error& error) {
        if (kube::status_of(error) == kube::kConflict || kube::status_of(error) == kube::kNotFound) continue;
        last_error_.report(error.what());
        if (again_at == kNever) again_at = after(backoff.next());
      }
    }
  }
}

}  // namespace ovenbird::cluster
