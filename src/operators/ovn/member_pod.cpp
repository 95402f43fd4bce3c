#include "base/digest.hpp"
#include "operators/ovn/central.hpp"
#include "operators/ovn/member/report.hpp"

namespace ovenbird::operators::ovn {
namespace {

// On the StatefulSet: the image that the program ovenbird-member comes from, and a hash of that program and
// of the rest of the pod.
constexpr const char* kMemberImage = "ovenbird.io/member-image";
constexpr const char* kMemberHash = "ovenbird.io/member-hash";
const DefaultResources kMemberResources{"70m", "256Mi"};

json::object annotations_as_files() {
  json::object source;
  for (const char* annotation : {member::kFoundCluster, member::kElectionTimer}) {
    json::object item{{"path", member::file_of(annotation)}};
    item["fieldRef"] = {{"apiVersion", "v1"},
                        {"fieldPath", fmt::format("metadata.annotations['{}']", annotation)}};
    array_at(source, "items").push_back(std::move(item));
  }
  return source;
}

Pod member_pod(Central& central, const Database& database) {
  const DatabaseSpec& spec = database.spec;
  const std::string sockets = fmt::format("/var/run/ovn/ovn{}_db", database.component);
  Container server("ovsdb", central.image(),
                   {fmt::format("{}/ovenbird-member", kCentralPrograms), database.component, database.schema,
                    std::to_string(database.port), std::to_string(database.raft_port),
                    std::to_string(spec.replicas), std::to_string(spec.inactivity_probe_ms)});
  server.port("client", database.port)
      .port("raft", database.raft_port)
      .port("report", member::kReportPort)
      .mount("db", "/var/lib/ovn")
      .mount("run", "/var/run/ovn")
      .mount("log", "/var/log/ovn")
      .mount("tmp", "/tmp")
      .mount("tls", kTlsFolder, true)
      .mount("programs", kCentralPrograms, true)
      .mount("pod", member::kAnnotationFolder, true)
      .resources(spec.resources, kMemberResources)
      // The founder is chosen among the members that have got this far.
      .started_when({"test", "-S", sockets + ".ctl"})
      .ready_when({"ovsdb-client", "--timeout=4", "-vconsole:err", "wait", "unix:" + sockets + ".sock",
                   database.schema, "connected"});

  Pod pod(central.pass, database.component);
  pod.add(server).scratch("run").scratch("log").scratch("tmp").scratch("programs");
  pod.secret("tls", database.secret()).volume("pod", "downwardAPI", annotations_as_files());
  pod.place(central.pass, spec.placement).spread({}).spec["terminationGracePeriodSeconds"] = 300;
  return pod;
}

// Every release of Ovenbird has a new image, which is no reason by itself to restart a database.
std::string member_image(Central& central, const Database& database, const Document& set,
                         const std::string& hash) {
  const bool is_gone =
      std::ranges::any_of(pods_of(central.pass, database.component), &PodView::cannot_pull_init_image);
  const bool stays = set.annotation(kMemberHash) == hash && !set.annotation(kMemberImage).empty() && !is_gone;
  return stays ? set.annotation(kMemberImage) : central.settings.member_image;
}

// The templates cannot change, so those of a set that another operator made have to stay.
json::object claim_template(const Pass& pass, const Database& database, const Document& set) {
  const std::vector<Document> live = set["spec"]["volumeClaimTemplates"].items();
  if (!live.empty() && live[0].label(kManagerLabel).empty()) return live[0].object();
  json::object labels = pass.labels(database.component);
  for (const auto& label : pass.owner().labels()) labels.insert(label);
  json::object claim = with_spec(database.spec.storage.claim());
  claim["metadata"] = {{"name", "db"}, {"labels", std::move(labels)}};
  return claim;
}

}  // namespace

json::object member_set(Central& central, const Database& database) {
  const Document set = central.pass.child(kStatefulSets, database.name);
  Pod pod = member_pod(central, database);
  const std::string hash =
      sha256_hex(OVENBIRD_MEMBER_REVISION + json::serialize(pod.pod_template())).substr(0, 16);
  const Image image{member_image(central, database, set, hash), central.settings.pull_policy};
  Container install("install", image, {"cp", "/usr/bin/ovenbird-member", kCentralPrograms});
  pod.add_init(
      install.mount("programs", kCentralPrograms).resources(database.spec.resources, kMemberResources));

  json::object spec{{"replicas", database.spec.replicas},
                    {"serviceName", database.name},
                    {"podManagementPolicy", "Parallel"},
                    {"selector", pod.selector()},
                    {"template", pod.pod_template()}};
  spec["persistentVolumeClaimRetentionPolicy"] = {{"whenDeleted", "Retain"}, {"whenScaled", "Retain"}};
  array_at(spec, "volumeClaimTemplates").push_back(claim_template(central.pass, database, set));
  json::object content = with_spec(std::move(spec));
  annotate(content, kMemberHash, hash);
  annotate(content, kMemberImage, image.reference);
  return content;
}

}  // namespace ovenbird::operators::ovn
