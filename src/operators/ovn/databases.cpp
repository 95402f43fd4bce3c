#include <fmt/core.h>

#include "embedded.hpp"
#include "operators/ovn/central.hpp"
#include "operators/ovn/services.hpp"

namespace ovenbird::operators::ovn {
namespace {

// The annotation that allows a member to bootstrap the Raft cluster. Its script reads it as a file.
constexpr const char* kFoundCluster = "ovenbird.io/found-cluster";

json::object central_scripts() {
  json::object files;
  for (const char* name :
       {"server.sh", "member.sh", "member-files.sh", "run-relay.sh", "backup.sh", "bucket.sh"})
    files[name] = kEmbedded.at(name);
  for (const Database& database : {kNorthbound, kSouthbound}) {
    files[fmt::format("run-{}.sh", database.component)] =
        fmt::format("#!/bin/sh\nexec {}/member.sh {} {} {} {}\n", kCentralScripts, database.component,
                    database.schema, database.port, database.raft_port);
  }
  return {{"data", std::move(files)}};
}

Pod member_pod(Pass& pass, const Database& database, const Image& image) {
  const Document spec = pass.spec()[database.field];
  Container server("ovsdb", image, {fmt::format("{}/run-{}.sh", kCentralScripts, database.component)});
  server.env("OVN_DBDIR", "/var/lib/ovn")
      .env("MEMBERS", database.replicas(pass))
      .env("ELECTION_TIMER_MS", spec["electionTimerMs"].number(1000))
      .env("INACTIVITY_PROBE_MS", spec["inactivityProbeMs"].number(60000))
      .env_from_field("POD_NAMESPACE", "metadata.namespace")
      .port("client", database.port)
      .port("raft", database.raft_port)
      .mount("db", "/var/lib/ovn")
      .mount("run", "/var/run/ovn")
      .mount("log", "/var/log/ovn")
      .mount("tmp", "/tmp")
      .mount("tls", kTlsFolder, true)
      .mount("scripts", kCentralScripts, true)
      .mount("pod", "/etc/ovn-central/pod", true)
      .resources(spec["resources"], {"70m", "256Mi"})
      .ready_when({"ovsdb-client", "--timeout=4", "-vconsole:err", "wait",
                   fmt::format("unix:/var/run/ovn/ovn{}_db.sock", database.component), database.schema,
                   "connected"});

  // The founder is chosen among the members that have got this far.
  json::object& started = object_at(server.fields, "startupProbe");
  object_at(started, "exec")["command"] =
      json::array{"test", "-S", fmt::format("/var/run/ovn/ovn{}_db.ctl", database.component)};
  started["periodSeconds"] = 1;
  started["timeoutSeconds"] = 5;
  started["failureThreshold"] = 3600;

  json::object leave{{"path", "found-cluster"}};
  leave["fieldRef"] = {{"apiVersion", "v1"},
                       {"fieldPath", fmt::format("metadata.annotations['{}']", kFoundCluster)}};
  json::object downward{{"items", json::array(1, leave)}};

  Pod pod(pass, database.component);
  pod.add(server).scratch("run").scratch("log").scratch("tmp").place(pass, spec).spread({});
  pod.secret("tls", pass.name(database.component) + "-server")
      .config_map("scripts", pass.name("central-scripts"))
      .volume("pod", "downwardAPI", std::move(downward));
  pod.spec["terminationGracePeriodSeconds"] = 300;
  return pod;
}

json::object member_set(Pass& pass, const Database& database, const Pod& pod) {
  json::object claim = with_spec(claim_spec(pass.spec()[database.field]["storage"]));
  claim["metadata"] = {{"name", "db"}, {"labels", pass.labels(database.component)}};
  json::object spec{{"replicas", database.replicas(pass)},
                    {"serviceName", pass.name(database.component)},
                    {"podManagementPolicy", "Parallel"},
                    {"selector", pod.selector()},
                    {"template", pod.pod_template()}};
  spec["persistentVolumeClaimRetentionPolicy"] = {{"whenDeleted", "Retain"}, {"whenScaled", "Retain"}};
  // The templates cannot change, so those of a set that another operator made have to stay.
  const Document live = pass.child(kStatefulSets, pass.name(database.component));
  const std::vector<Document> claims = live["spec"]["volumeClaimTemplates"].items();
  const bool is_inherited = !claims.empty() && claims[0].label(kManagerLabel).empty();
  array_at(spec, "volumeClaimTemplates").push_back(is_inherited ? claims[0].object() : claim);
  return with_spec(std::move(spec));
}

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
  const Document spec = pass.spec()[database.field];
  const std::string published = pass.resource()["status"][database.field]["internalDbAddress"].text();
  std::vector<std::string> addresses;
  for (int ordinal = 0; ordinal < database.replicas(pass); ++ordinal) {
    Listener listener{.name = database.member(pass, ordinal),
                      .component = database.component,
                      .selector = pass.selector(database.component),
                      .port = database.port,
                      .published = nth_remote(published, ordinal),
                      .condition = database.condition};
    listener.selector["statefulset.kubernetes.io/pod-name"] = listener.name;
    if (spec["externallyReachable"].flag())
      listener.node_port = spec["nodePortBase"].number(database.first_node_port) + ordinal;
    addresses.push_back(expose(pass, listener));
  }
  return addresses;
}

// Whether there may be data already, if the status does not say. Nothing while an earlier resource's children
// are being deleted.
std::optional<bool> may_have_data(Pass& pass, const Database& database) {
  std::vector<Document> traces = pass.children(kClaims, database.component);
  // Claims that were made by hand, as from a snapshot, have no labels. One watch of all costs less than six
  // by name.
  for (int ordinal = 0; ordinal < database.replicas(pass); ++ordinal) {
    const Document claim = pass.cluster().find(
        kClaims, Scope::all, {pass.resource().name_space(), "db-" + database.member(pass, ordinal)});
    if (claim["status"]["phase"].text() == "Bound" || claim["spec"]["dataSource"]) traces.push_back(claim);
  }
  if (const Document set = pass.child(kStatefulSets, pass.name(database.component))) traces.assign(1, set);
  const auto is_kept = [&](const Document& trace) {
    const std::vector<Document> owners = trace["metadata"]["ownerReferences"].items();
    return !trace.is_ending() && (owners.empty() || owners[0]["uid"].text() == pass.resource().uid());
  };
  if (traces.empty()) return false;
  return std::ranges::any_of(traces, is_kept) ? std::optional(true) : std::nullopt;
}

// Claims are owned by the resource and not by its StatefulSet, so deleting that loses no data.
void own_claims(Pass& pass, const Database& database) {
  for (const Document& claim : pass.children(kClaims, database.component)) {
    if (claim.is_ending() || claim["metadata"]["ownerReferences"]) continue;
    json::object patch;
    patch["metadata"] = {{"resourceVersion", claim["metadata"]["resourceVersion"].text()},
                         {"ownerReferences", json::array{pass.owner_reference()}}};
    pass.patch(kClaims, claim, std::move(patch));
  }
}

bool has_started(const Document& pod) {
  const std::vector<Document> containers = pod["status"]["containerStatuses"].items();
  return std::ranges::any_of(containers, [](const Document& each) {
    return each["name"].text() == "ovsdb" && each["started"].flag();
  });
}

// Only one member may ever bootstrap the cluster: the first whose pod runs. Its name is stored before its pod
// is annotated, and the annotation is removed once any member has been ready.
void oversee_founding(Pass& pass, const Database& database) {
  const Document stored = pass.resource()["status"][database.field];
  const std::vector<Document> pods = pass.children(kPods, database.component);
  const bool founded = stored["founded"].flag() ||
                       std::ranges::any_of(pods, [](const Document& pod) { return pod.is("Ready"); });
  std::string founder = founded ? "" : stored["founder"].text();
  for (const Document& pod : pods) {
    const bool is_told = !pod.annotation(kFoundCluster).empty();
    json::object patch;
    json::value& leave = object_at(object_at(patch, "metadata"), "annotations")[kFoundCluster];
    if (is_told && pod.is("Ready")) {
      pass.patch(kPods, pod, patch);
    } else if (founded || pod.is_ending()) {
      continue;
    } else if (founder.empty() && has_started(pod)) {
      founder = pod.name();
    } else if (!is_told && pod.name() == stored["founder"].text()) {
      leave = "true";
      pass.patch(kPods, pod, patch);
    }
  }
  json::object& status = object_at(pass.status(), database.field);
  status["founded"] = founded;
  set_text(status, "founder", founder);
}

}  // namespace

std::vector<std::string> run_database(Pass& pass, const Database& database, const Image& image) {
  pass.step(database.condition, "StatefulSetError");
  const std::string name = pass.name(database.component);
  // Stored before the StatefulSet exists, since afterwards a new cluster looks like one that has lost its
  // status.
  if (!pass.resource()["status"][database.field]["founded"]) {
    const std::optional<bool> founded = may_have_data(pass, database);
    if (founded) object_at(pass.status(), database.field)["founded"] = *founded;
    pass.lacks("StatefulSetProgressing", founded
                                             ? "The members are about to start"
                                             : "Waiting for the volumes of an earlier " + name + " to go");
    return expose_members(pass, database);
  }

  if (database.port == kNorthbound.port)
    pass.apply(kConfigMaps, pass.name("central-scripts"), {}, central_scripts());
  pass.apply(kServices, name, database.component, peer_service(pass, database));
  std::vector<std::string> addresses = expose_members(pass, database);
  const Pod pod = member_pod(pass, database, image);
  const Document set = pass.apply(kStatefulSets, name, database.component, member_set(pass, database, pod));
  pass.apply(kBudgets, name, database.component,
             with_spec({{"maxUnavailable", 1}, {"selector", pod.selector()}}));
  own_claims(pass, database);
  oversee_founding(pass, database);

  const std::int64_t ready = pass.child(kStatefulSets, name)["status"]["readyReplicas"].number();
  object_at(pass.status(), database.field)["readyReplicas"] = ready;
  report_rollout(pass, set, "StatefulSetReady", "StatefulSetProgressing");
  const Document status(pass.status()[database.field]);
  if (set && ready == 0 && status["founded"].flag()) {
    pass.lacks("StatefulSetProgressing",
               fmt::format("No member of {} is ready. If the logs of all say that they are empty or damaged, "
                           "annotate one pod with {}=true, and restore a backup",
                           name, kFoundCluster));
  } else if (status["founder"]) {
    pass.lacks("StatefulSetProgressing",
               fmt::format("Waiting for {} to found the cluster", status["founder"].text()));
  }
  return addresses;
}

}  // namespace ovenbird::operators::ovn
