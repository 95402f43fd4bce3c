#include "operators/neutron/pod_ports/pod_ports.hpp"

#include "operators/neutron/pod_ports/pod_port.hpp"

namespace ovenbird::operators::neutron {
namespace {

using network::ApiObject;

constexpr int kPortsAtOnce = 12;
constexpr int kChecksAtOnce = 2;
// The kinds come with the pod network, which a cluster may not have.
constexpr auto kAbsenceInterval = 30s;
constexpr auto kReviewInterval = 5min;

std::int64_t generation_of(const ApiObject* object) {
  return object != nullptr ? find_integer(object->whole, {"metadata", "generation"}) : 0;
}

}  // namespace

PodPorts::PodPorts(kube::Client& client, kube::Key neutron)
    : client_(client),
      cloud_(client, std::move(neutron)),
      networks_([this](const ApiObject*, const ApiObject* after) {
        if (after != nullptr && checked_.insert(after->key).second) client_.loop().spawn(check(after->key));
        changed_.notify();
      }),
      interfaces_([this](const ApiObject*, const ApiObject* after) {
        if (after != nullptr && PodPort::needs_work(*after) && served_.insert(after->key.name).second)
          client_.loop().spawn(serve(after->key.name));
        changed_.notify();
      }),
      networks_watch_(client, network::kNeutronNetworks, networks_, {.absence_interval = kAbsenceInterval}),
      interfaces_watch_(
          client, network::kPodInterfaces, interfaces_,
          {.label_selector = fmt::format("{}={}", network::kNetworkLabel, network::kNeutronLabelValue),
           .absence_interval = kAbsenceInterval}),
      inquiries_(
          client, kube::kNeutronOperatorRecipient,
          [this](const json::object& question) {
            return describe_port(cloud_, find_text(question, {"port"}));
          },
          kAbsenceInterval),
      port_slots_(client.loop(), kPortsAtOnce),
      check_slots_(client.loop(), kChecksAtOnce),
      changed_(client.loop()) {
  client.loop().spawn(review());
}

Task<> PodPorts::serve(std::string name) {
  const kube::Key key{.name = name};
  PodPort port(client_, cloud_, networks_, name);
  Backoff backoff(1s, 10s);
  log::LastError last_error("the PodInterface " + name);
  const auto has_work = [&] {
    return interfaces_.find(key) != nullptr && PodPort::needs_work(*interfaces_.find(key));
  };
  while (has_work()) {
    const bool was_ending = interfaces_.find(key)->is_ending();
    const Symbol name_space = interfaces_.find(key)->text({"spec", "pod", "namespace"});
    co_await port_slots_.take(name_space);
    std::string problem;
    try {
      problem = co_await port.advance();
    } catch (const Error& error) {
      if (kube::status_of(error) != kube::kConflict) problem = error.what();
    }
    port_slots_.give_back(name_space);
    problem.empty() ? last_error.clear() : last_error.report(problem);
    co_await changed_.until([&] { return !has_work() || interfaces_.find(key)->is_ending() != was_ending; },
                            after(backoff.next()));
  }
  served_.erase(name);
}

Task<> PodPorts::review() {
  log::LastError last_error("looking for deleted ports");
  for (;;) {
    co_await changed_.until([this] { return !interfaces_.all().empty(); });
    try {
      co_await review_ports();
      last_error.clear();
    } catch (const Error& error) {
      last_error.report(error.what());
    }
    co_await client_.loop().sleep(jitter(kReviewInterval));
  }
}

Task<> PodPorts::review_ports() {
  const OpenStackClient::Login login = co_await cloud_.service_login();
  const std::vector<ApiObject> records =
      filtered(interfaces_.all() | std::views::values, std::not_fn(PodPort::needs_work));
  const Document reply = co_await cloud_.call(
      login, "GET", "ports?fields=id&device_owner=" + url_escape(network::kPodDeviceOwner));
  std::set<std::string> listed;
  for (const Document& port : reply["ports"].items()) listed.insert(port["id"].text());
  for (const ApiObject& record : records) {
    const std::string port = record.text({"status", "neutron", "port"});
    if (record.is_ending() || port.empty()) continue;
    // The list may be one page of several.
    bool exists = listed.contains(port);
    if (!exists) exists = co_await port_exists(cloud_, login, port);
    const ApiObject* now = interfaces_.find(record.key);
    if (now == nullptr || now->is_ending() || exists == now->text({"status", "reason"}).empty()) continue;
    const network::InterfaceRefusal lost(
        "PortLost", "someone has deleted its port {} in Neutron; recreate the pod", port);
    const json::object none{{"reason", nullptr}, {"message", nullptr}};
    const kube::Write write =
        now->patch(network::kPodInterfaces, json::object{{"status", exists ? none : lost.to_json()}});
    co_await client_.merge_patch(write.path, write.body);
  }
}

Task<> PodPorts::check(kube::Key key) {
  Backoff backoff(1s, 30s);
  while (const ApiObject* found = networks_.find(key)) {
    const std::int64_t generation = generation_of(found);
    const ApiObject checked = *found;
    co_await check_slots_.take(key.name_space);
    const bool is_ready = co_await report(checked);
    check_slots_.give_back(key.name_space);
    const bool has_changed =
        co_await changed_.until([&] { return generation_of(networks_.find(key)) != generation; },
                                after(is_ready ? jitter(kReviewInterval) : backoff.next()));
    if (is_ready || has_changed) backoff.reset();
  }
  checked_.erase(key);
}

// True if it is usable, and its status says so.
Task<bool> PodPorts::report(ApiObject neutron_network) {
  try {
    network::Condition ready{"Ready", true, "NetworkFound"};
    try {
      const ResolvedNetwork resolved = co_await resolve_network(cloud_, neutron_network);
      ready.message = "It is Neutron's network " + resolved.network["id"].text();
    } catch (const network::InterfaceRefusal& refusal) {
      ready = {"Ready", false, refusal.reason, refusal.what()};
    }
    // The cluster manager writes to the status too.
    const ApiObject* now = networks_.find(neutron_network.key);
    if (generation_of(now) != generation_of(&neutron_network)) co_return false;
    if (const auto write = now->with_status(network::kNeutronNetworks, {ready}))
      co_await client_.merge_patch(write->path, write->body);
    co_return ready.holds;
  } catch (const Error& error) {
    log::debug("the NeutronNetwork {}: {}", neutron_network.key.str(), error.what());
    co_return false;
  }
}

}  // namespace ovenbird::operators::neutron
