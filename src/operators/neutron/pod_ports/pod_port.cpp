#include "operators/neutron/pod_ports/pod_port.hpp"

#include <random>

#include "base/text.hpp"

namespace ovenbird::operators::neutron {
namespace {

constexpr const char* kPortFinalizer = "ovenbird.io/neutron-port";
// A request that got no answer may still be carried out. After the first of these, the pod gets another port.
// After the second, nobody looks for that one any more.
constexpr auto kWaitForLostRequest = 5s;
constexpr auto kSearchForLostRequest = 60s;

std::string new_description() {
  std::random_device random;
  return fmt::format("Ovenbird deletes this port with its pod. {:08x}{:08x}{:08x}", random(), random(),
                     random());
}

bool has_finalizer(const network::ApiObject& record) {
  return contains(record.finalizers(), json::value(kPortFinalizer));
}

}  // namespace

bool PodPort::needs_work(const network::ApiObject& record) {
  if (record.is_ending()) return has_finalizer(record);
  return record.part({"status", "network"}).empty() ||
         !find_array(record.whole, {"status", "neutron", "attempts"}).empty();
}

Task<std::string> PodPort::advance() {
  // The watch may not show the last write yet.
  const json::value found = co_await client_.find(path_);
  if (!found.is_object()) co_return "";
  record_.whole = found.get_object();
  if (!needs_work(record_)) co_return "";
  interface_ = network::PodInterface::from(record_.whole);
  port_ = record_.text({"status", "neutron", "port"});
  attempts_ = transformed(find_array(record_.whole, {"status", "neutron", "attempts"}), as_text);

  std::optional<network::InterfaceRefusal> refusal;
  try {
    co_await work();
    co_return "";
  } catch (const network::InterfaceRefusal& error) {
    refusal = error;
  }
  const json::object problem = interface_.grant ? json::object() : refusal->to_json();
  co_await save(problem);
  co_return refusal->what();
}

Task<> PodPort::work() {
  if (!attempts_.empty()) co_await settle_attempts();
  if (interface_.is_ending && !port_.empty()) {
    co_await remove(port_);
    port_.clear();
  }
  const auto may_be_running = [this](const std::string& each) {
    return Clock::now() - missed_at_[each] < kWaitForLostRequest;
  };
  if (interface_.is_ending || interface_.grant ||
      (port_.empty() && std::ranges::any_of(attempts_, may_be_running)))
    co_return co_await save();

  const network::ApiObject* wanted = networks_.find(interface_.request.definition);
  if (wanted == nullptr || wanted->key.name_space != interface_.pod.name_space)
    fail("the NeutronNetwork {} has not been read yet", interface_.request.definition.str());
  const ResolvedNetwork resolved = co_await resolve_network(cloud_, *wanted);
  if (port_.empty()) co_await create(resolved);
  co_await bind(resolved);
}

Task<> PodPort::settle_attempts() {
  const OpenStackClient::Login login = co_await cloud_.service_login();
  const Document reply =
      co_await cloud_.call(login, "GET", "ports?device_id=" + url_escape(interface_.pod_uid));
  std::vector<Document> ports = reply["ports"].items();
  // A later one with the same description is somebody's copy.
  std::ranges::stable_sort(ports, {}, [](const Document& port) { return port["created_at"].text(); });
  for (const std::string& attempt : std::vector(attempts_)) {
    const auto made =
        std::ranges::find(ports, attempt, [](const Document& port) { return port["description"].text(); });
    if (made == ports.end()) {
      if (Clock::now() - missed_at_.try_emplace(attempt, Clock::now()).first->second < kSearchForLostRequest)
        continue;
    } else if (port_.empty()) {
      port_ = (*made)["id"].text();
    } else if (port_ != (*made)["id"].text()) {
      co_await remove((*made)["id"].text());
    }
    std::erase(attempts_, attempt);
  }
}

Task<> PodPort::create(ResolvedNetwork resolved) {
  const std::string description = new_description();
  attempts_.push_back(description);
  co_await save();
  try {
    const Document reply = co_await cloud_.call(resolved.login, "POST", "ports",
                                                port_request(resolved, interface_, description));
    port_ = reply["port"]["id"].text();
  } catch (const OpenStackError& error) {
    if (error.status >= 400 && error.status < 500) attempts_.pop_back();
    throw;
  }
  attempts_.pop_back();
}

Task<> PodPort::bind(ResolvedNetwork resolved) {
  const OpenStackClient::Login login = co_await cloud_.service_login();
  const json::object change{{"port", json::object{{"binding:host_id", interface_.node.view()}}}};
  Document port;
  try {
    port = co_await cloud_.call(login, "PUT", "ports/" + url_escape(port_), change);
    port = port["port"];
  } catch (const OpenStackError& error) {
    if (error.status != kube::kNotFound) throw;
  }
  if (!port) {
    // Neutron answers the same where its policy hides the port.
    const bool exists = co_await port_exists(cloud_, resolved.login, port_);
    if (!exists) port_.clear();
    throw network::InterfaceRefusal(
        "NeutronRefused", "{}",
        exists ? "Neutron's own user may not see the port" : "the new port was deleted");
  }
  if (port["binding:vif_type"].text() != "ovs") {
    throw network::InterfaceRefusal(
        "PortNotBound",
        "Neutron cannot bind the port to {}, which has to be a node of an OVNChassis that "
        "has the network's physical network, if there is one",
        interface_.node.view());
  }
  const std::string network_id = url_escape(port["network_id"].text());
  Document network = resolved.network;
  if (network["id"].text() != port["network_id"].text()) {  // The NeutronNetwork has been edited since.
    network = co_await cloud_.call(resolved.login, "GET", "networks/" + network_id);
    network = network["network"];
  }
  // The role `service` alone shows no subnets.
  const Document subnets = co_await cloud_.call(resolved.login, "GET", "subnets?network_id=" + network_id);
  co_await save(grant_for(port, network, subnets["subnets"]).to_json());
}

Task<> PodPort::remove(std::string id) {
  const OpenStackClient::Login login = co_await cloud_.service_login();
  try {
    co_await cloud_.call(login, "DELETE", "ports/" + url_escape(id));
  } catch (const OpenStackError& error) {
    if (error.status != kube::kNotFound) throw;
  }
}

// The version is a precondition, so a process that no longer leads cannot start another port.
Task<> PodPort::save(json::object status) {
  status["neutron"] = {{"port", port_}, {"attempts", json::array(attempts_.begin(), attempts_.end())}};
  const std::vector<json::value> others =
      filtered(record_.finalizers(), [](const json::value& each) { return each != kPortFinalizer; });
  json::array finalizers(others.begin(), others.end());
  if (!port_.empty() || !attempts_.empty()) finalizers.emplace_back(kPortFinalizer);
  json::object patch{{"status", std::move(status)}};
  patch["metadata"] = {{"resourceVersion", record_.text({"metadata", "resourceVersion"})},
                       {"finalizers", std::move(finalizers)}};
  record_.whole = co_await client_.merge_patch(path_, patch);
}

}  // namespace ovenbird::operators::neutron
