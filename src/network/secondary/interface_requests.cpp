#include "network/secondary/interface_requests.hpp"

namespace ovenbird::network {

InterfaceRequests::InterfaceRequests(Model& model) : model_(model) {
  using Interfaces = std::vector<PodInterface>;
  by_pod_.observe([this](const kube::Key&, const Interfaces* before, const Interfaces* after) {
    for (const PodInterface& each : before != nullptr ? *before : Interfaces())
      wanted_.set(each.key, std::nullopt);
    for (const PodInterface& each : after != nullptr ? *after : Interfaces()) wanted_.set(each.key, each);
  });
  model.engine.add(Phase::derive, std::bind_front(&InterfaceRequests::derive, this)).for_each(model.pods);
  model.engine.add(Phase::translate, std::bind_front(&InterfaceRequests::write, this))
      .for_each(wanted_)
      .for_each(model.interfaces.local);
  model.engine.add(Phase::translate, std::bind_front(&InterfaceRequests::report, this)).for_each(model.pods);
}

bool InterfaceRequests::has_sandbox(Inputs& in, const kube::Key& pod, const std::string& uid) const {
  return std::ranges::any_of(model_.sandboxes.of_object(in, pod),
                             [&](const auto& each) { return each.second.allocation.pod_uid == uid; });
}

bool InterfaceRequests::is_kept(Inputs& in, const PodInterface& interface) const {
  return wanted_.find(in, interface.key) != nullptr || has_sandbox(in, interface.pod, interface.pod_uid);
}

void InterfaceRequests::derive(const kube::Key& key, Inputs& in) {
  std::vector<PodInterface> wanted;
  const Pod* pod = model_.pods.find(in, key);
  if (pod != nullptr && pod->needs_port && !pod->interfaces.empty() &&
      !has_sandbox(in, key, pod->runtime_uid)) {
    for (const InterfaceRequest& request : pod->interfaces)
      wanted.push_back(PodInterface::wanted(model_.config.name, *pod, request));
  }
  by_pod_.set(key, unless_empty(std::move(wanted)));
}

void InterfaceRequests::write(const kube::Key& key, Inputs& in) {
  const PodInterface* wanted = wanted_.find(in, key);
  const PodInterface* present =
      model_.interfaces.local.synced(in) ? model_.interfaces.local.find(in, key) : nullptr;
  std::optional<kube::Write> change;
  if (present == nullptr && wanted != nullptr)
    change = kube::Write::create(kPodInterfaces, key, wanted->to_json());
  if (present != nullptr && !present->is_ending && !is_kept(in, *present))
    change = kube::Write::remove(present->reference());
  model_.sinks.write(key.name, std::move(change));
}

void InterfaceRequests::report(const kube::Key& key, Inputs& in) {
  const Pod* pod = model_.pods.find(in, key);
  if (pod == nullptr || !pod->needs_port || (pod->interfaces.empty() && pod->interfaces_problem.empty()))
    return;
  if (!pod->interfaces_problem.empty())
    model_.sinks.warn(pod->reference(), "MalformedAnnotation", pod->interfaces_problem);
  const std::vector<const PodInterface*> present = model_.interfaces.of_pod(in, key, pod->runtime_uid);
  for (const PodInterface* each : present) {
    if (!each->reason.empty())
      model_.sinks.warn(pod->reference(), each->reason.view(),
                        fmt::format("{}: {}", each->request.interface, each->message.view()));
  }
  for (const auto& [attachment, sandbox] : model_.sandboxes.of_object(in, key)) {
    if (sandbox.allocation.pod_uid == pod->runtime_uid && !attachment.is_primary() &&
        !contains(present, sandbox.port, &PodInterface::port_name))
      model_.sinks.warn(pod->reference(), "InterfaceLost",
                        sandbox.interface + " is cut off, since its PodInterface is gone; recreate the pod");
  }
}

}  // namespace ovenbird::network
