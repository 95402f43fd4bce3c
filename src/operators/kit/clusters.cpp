#include "operators/kit/clusters.hpp"

#include "base/containers.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace ovenbird::operators {
namespace {

constexpr const char* kRegistrationLabel = "sigs.k8s.io/multicluster-runtime-kubeconfig";
constexpr auto kProbePeriod = 5s;
constexpr auto kProbeTimeout = 10s;

bool is_dns_label(std::string_view text) {
  return !text.empty() && text.size() <= 63 && is_made_of(text, "-") && lower_case(text) == text &&
         !text.starts_with('-') && !text.ends_with('-');
}

}  // namespace

Registration Registration::read(const Document& secret) {
  if (!secret) fail("does not exist");
  if (secret.label(kRegistrationLabel) != "true") fail("lacks the label {}=true", kRegistrationLabel);
  Registration out{.kubeconfig = secret.secret("kubeconfig")};
  if (out.kubeconfig.empty()) fail("has no kubeconfig");
  if (!secret["data"]["namespaces"]) return out;
  const std::string list = secret.secret("namespaces");
  for (const std::string_view name : split(list, ',')) {
    if (!is_dns_label(name)) fail("lists {}, which cannot be a namespace's name", quote(name));
    out.namespaces.emplace_back(name);
  }
  if (out.namespaces.empty()) fail("has the key namespaces, but lists none there");
  return out;
}

Cluster::Cluster(kube::Client& home, const std::vector<std::string>& managers)
    : problem_(""), client(home), cache(client, managers, false) {}

Cluster::Cluster(Loop& loop, const std::string& name, Registration registration,
                 const std::vector<std::string>& managers)
    : registration_(std::move(registration)),
      own_client_(
          std::make_unique<kube::Client>(loop, kube::read_untrusted_config(registration_.kubeconfig, name))),
      is_probing_(true),
      client(*own_client_),
      cache(client, managers, true) {
  loop.spawn(probe());
}

// A watch takes minutes to notice a server that hangs. A probe that times out also closes the connection,
// which ends the writes that wait on it.
Task<> Cluster::probe() {
  const kube::Request request{.path = "/version", .timeout = kProbeTimeout};
  while (!is_closing_) {
    std::string problem;
    try {
      co_await client.send(request);
    } catch (const Error& error) {
      problem = error.what();
    }
    if (std::exchange(problem_, problem) != problem) {
      for (const auto* observer : observers) (*observer)();
    }
    co_await client.loop().sleep(kProbePeriod);
  }
  is_probing_ = false;
}

void Cluster::close() {
  is_closing_ = true;
  cache.stop();
  client.close("its registration has changed");
}

Clusters::Clusters(kube::Client& home, std::vector<std::string> managers, std::string registry)
    : managers_(std::move(managers)),
      registry_(std::move(registry)),
      home_(std::make_shared<Cluster>(home, managers_)) {}

std::shared_ptr<Cluster> Clusters::connect(const std::string& name, const Registration& registration) {
  if (const auto* known = lookup(targets_, name);
      known != nullptr && (*known)->registration() == registration)
    return *known;
  disconnect(name);
  Loop& loop = home_->client.loop();
  auto target = std::make_shared<Cluster>(loop, name, registration, managers_);
  log::info("connecting to the cluster {} at {}", name, target->client.config().server.url);
  if (!std::exchange(is_collecting_, true)) loop.spawn(collect());
  return targets_[name] = std::move(target);
}

void Clusters::disconnect(const std::string& name) {
  auto known = targets_.extract(name);
  if (!known) return;
  log::info("disconnecting from the cluster {}", known.key());
  known.mapped()->close();
  closing_.push_back(std::move(known.mapped()));
}

Task<> Clusters::collect() {
  while (!targets_.empty() || !closing_.empty()) {
    co_await home_->client.loop().sleep(kProbePeriod);
    for (const auto& [name, target] : std::map(targets_)) {
      // This copy of the map holds it too.
      if (target.use_count() == 2) disconnect(name);
    }
    std::erase_if(closing_, [](const auto& each) { return each.use_count() == 1 && each->has_closed(); });
  }
  is_collecting_ = false;
}

}  // namespace ovenbird::operators
