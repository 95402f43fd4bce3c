#include "operators/ovn/central.hpp"
#include "operators/ovn/services.hpp"

namespace ovenbird::operators::ovn {
namespace {

// Members find each other through it before any is ready.
json::object peer_service(const Pass& pass, const Database& database) {
  json::object spec{{"clusterIP", "None"},
                    {"publishNotReadyAddresses", true},
                    {"selector", pass.selector(database.component)}};
  for (const auto& [name, port] : {std::pair("client", database.port), std::pair("raft", database.raft_port)})
    array_at(spec, "ports")
        .push_back({{"name", name}, {"port", port}, {"targetPort", port}, {"protocol", "TCP"}});
  return with_spec(std::move(spec));
}

std::vector<std::string> expose_members(Pass& pass, const Database& database) {
  std::vector<std::string> addresses;
  for (int ordinal = 0; ordinal < database.spec.replicas; ++ordinal) {
    Listener listener{.name = database.member(ordinal),
                      .component = database.component,
                      .selector = pass.selector(database.component),
                      .port = database.port,
                      .published = nth_remote(database.stored.internal_address, ordinal),
                      .condition = database.condition};
    listener.selector["statefulset.kubernetes.io/pod-name"] = listener.name;
    if (database.spec.first_node_port) listener.node_port = *database.spec.first_node_port + ordinal;
    addresses.push_back(expose(pass, listener));
  }
  return addresses;
}

}  // namespace

std::vector<std::string> run_database(Central& central, const Database& database) {
  Pass& pass = central.pass;
  pass.step(database.condition, "StatefulSetError");
  // Stored before the StatefulSet exists, since afterwards a new cluster looks like one that has lost its
  // status.
  if (!database.stored.founded) {
    database.status.founded = may_have_data(pass, database);
    pass.lacks("StatefulSetProgressing",
               database.status.founded ? "The members are about to start"
                                       : "Waiting for the volumes of an earlier " + database.name + " to go");
    return expose_members(pass, database);
  }

  pass.apply(kServices, database.name, database.component, peer_service(pass, database));
  std::vector<std::string> addresses = expose_members(pass, database);
  const Document set =
      pass.apply(kStatefulSets, database.name, database.component, member_set(central, database));
  json::object budget{{"maxUnavailable", 1}};
  object_at(budget, "selector")["matchLabels"] = pass.selector(database.component);
  pass.apply(kBudgets, database.name, database.component, with_spec(std::move(budget)));
  own_claims(pass, database);
  report_rollout(pass, set, "StatefulSetReady", "StatefulSetProgressing");
  oversee_members(pass, database);
  return addresses;
}

}  // namespace ovenbird::operators::ovn
