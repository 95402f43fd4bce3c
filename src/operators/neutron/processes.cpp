#include "base/containers.hpp"
#include "operators/neutron/neutron.hpp"
#include "operators/ovn/api/client.hpp"

namespace ovenbird::operators::neutron {
namespace {

const DefaultResources kProcessResources{"70m", "368Mi", true};

std::vector<std::string> neutron_command(const std::string& program,
                                         const std::vector<std::string>& arguments = {}) {
  std::vector<std::string> words{program, "--config-file", fmt::format("{}/neutron.conf", kConfigFolder),
                                 "--config-file", fmt::format("{}/ml2_conf.ini", kConfigFolder)};
  append(words, arguments);
  return words;
}

json::object database_tls_source(const SqlTls& tls) {
  json::object authority = authority_source(tls.authority);
  authority["name"] = tls.authority.name;
  authority.erase("secretName");
  json::object client{{"name", tls.client_secret}};
  for (const char* key : {"tls.crt", "tls.key"})
    array_at(client, "items").push_back({{"key", key}, {"path", key}});
  json::object source{{"defaultMode", 0400}};
  for (const json::object& secret : {authority, client})
    array_at(source, "sources").push_back(json::object{{"secret", secret}});
  return source;
}

// What every process gets. The caller adds the container to the pod.
Pod process_pod(const Neutron& neutron, const std::string& component, const Credential& database,
                Container& process) {
  Pod pod(neutron.pass, component);
  pod.config_map("config", neutron.config_map)
      .secret("ovn-tls", neutron.pass.name(ovn::kIdentityCopy))
      .scratch("state");
  process.mount("config", kConfigFolder, true)
      .mount("ovn-tls", kOvnTlsFolder, true)
      .mount("state", kStateFolder);
  process.env("TMPDIR", kStateFolder).env("LC_ALL", "C.UTF-8");
  database.give_to(process, pod);
  neutron.bus.url.give_to(process, pod);
  mount_broker_authority(neutron.spec, process, pod);
  if (const auto& tls = neutron.spec.database.tls) {
    pod.volume("db-tls", "projected", database_tls_source(*tls));
    process.mount("db-tls", kDatabaseTlsFolder, true);
  }
  return pod;
}

// One that loads the plugin, and so speaks to OVN and Nova.
Pod plugin_pod(const Neutron& neutron, const std::string& component, Container& process) {
  Pod pod = process_pod(neutron, component, neutron.database, process);
  pod.annotate("neutron.c5c3.io/ovn-client-hash", neutron.ovn_client_hash);
  if (neutron.nova_user) neutron.nova_user->give_to(process, pod);
  return pod;
}

std::vector<std::string> uwsgi_command(const UwsgiSpec& uwsgi, bool on_ipv6) {
  std::vector<std::string> words{"uwsgi", "--http", fmt::format("{}:{}", on_ipv6 ? "[::]" : "", kApiPort)};
  const auto add = [&](std::initializer_list<std::string> more) { words.insert(words.end(), more); };
  if (!uwsgi.keeps_alive) {
    // uWSGI would close the connection unannounced, and lose the client's next request.
    add({"--add-header", "Connection: close"});
  } else if (uwsgi.keep_alive_seconds) {
    // To uWSGI, 1 only means "on".
    add({fmt::format("--http-keepalive={}", std::max<std::int64_t>(*uwsgi.keep_alive_seconds, 2))});
  } else {
    add({"--http-keepalive"});
  }
  add({"--log-master", "--log-format", "%(addr) %(method) %(uri) %(status) %(size) B %(msecs) ms"});
  add({"--module", "neutron.wsgi.api", "--master", "--lazy-apps", "--need-app"});
  add({"--processes", std::to_string(uwsgi.processes), "--threads", std::to_string(uwsgi.threads)});
  // The most that it takes. Nova and Horizon put hundreds of ids into one URL.
  add({"--buffer-size", "65535"});
  // By itself it reloads on SIGTERM, and with only the first flag it cuts requests off.
  add({"--die-on-term", "--hook-master-start", "unix_signal:15 gracefully_kill_them_all"});
  // It allocates a table for as many files as it may open, which can be a billion.
  add({"--max-fd", "16384"});
  if (uwsgi.harakiri) add({"--harakiri", std::to_string(*uwsgi.harakiri)});
  add({"--ini", fmt::format("{}/uwsgi.ini", kConfigFolder)});
  return words;
}

json::object api_probe(int delay, int period, int timeout, int failures) {
  json::object probe{{"initialDelaySeconds", delay},
                     {"periodSeconds", period},
                     {"timeoutSeconds", timeout},
                     {"failureThreshold", failures}};
  probe["httpGet"] = {{"path", "/"}, {"port", kApiPort}};
  return probe;
}

}  // namespace

json::object api_deployment(const Neutron& neutron) {
  const DeploymentSpec& block = neutron.spec.api;
  const UwsgiSpec& uwsgi = neutron.spec.uwsgi;
  const std::int64_t mebibytes = 112 + uwsgi.processes * (200 + 16 * (uwsgi.threads - 1));
  // The central's addresses are of a family that the pods have.
  Container server("neutron-api", neutron.spec.image, uwsgi_command(uwsgi, neutron.northbound.contains('[')));
  Pod pod = plugin_pod(neutron, kApi, server);
  neutron.service_user.give_to(server, pod);
  server.env("OS_NEUTRON_CONFIG_DIR", kConfigFolder)
      .env("OS_NEUTRON_CONFIG_FILES", "neutron.conf;ml2_conf.ini")
      .port("neutron-api", kApiPort)
      .resources(block.resources, {"70m", fmt::format("{}Mi", mebibytes), true})
      .before_stop({"sleep", std::to_string(block.pre_stop_seconds.value_or(5))});
  server.fields["startupProbe"] = api_probe(0, 10, 8, 30);
  server.fields["readinessProbe"] = api_probe(10, 15, 10, 3);
  server.fields["livenessProbe"] = api_probe(15, 20, 10, 3);
  return deployment_spec(neutron.pass, block, pod.add(server));
}

json::object worker_deployment(const Neutron& neutron, const char* component) {
  const DeploymentSpec& block = neutron.spec.workers;
  Container worker(component, neutron.spec.image, neutron_command(fmt::format("neutron-{}", component)));
  Pod pod = plugin_pod(neutron, component, worker);
  worker.resources(block.resources, kProcessResources);
  if (block.pre_stop_seconds) worker.before_stop({"sleep", std::to_string(*block.pre_stop_seconds)});
  json::object spec = deployment_spec(neutron.pass, block, pod.add(worker));
  // They have no probe, so one that ends as soon as it has loaded must not count as rolled out.
  spec["minReadySeconds"] = 10;
  return spec;
}

json::object migration_job(const Neutron& neutron, const std::string& component,
                           const std::vector<std::string>& arguments) {
  Container manage(component, neutron.spec.image, neutron_command("neutron-db-manage", arguments));
  Pod pod = process_pod(neutron, component, neutron.next_database.value_or(neutron.database), manage);
  pod.add(manage.resources(neutron.spec.jobs.resources, kProcessResources))
      .place(neutron.pass, neutron.spec.jobs.placement)
      .spec["restartPolicy"] = "Never";
  return {{"backoffLimit", 4}, {"template", pod.pod_template()}};
}

// It runs the image that the schema is of, and not at all while the schema is missing or changing.
json::object ovn_sync_cron_job(const Neutron& neutron) {
  const SyncSpec& block = *neutron.spec.ovn_sync;
  const NeutronStatus& stored = neutron.stored;
  Image image = neutron.spec.image;
  if (!stored.installed_image.empty()) image.reference = stored.installed_image;
  const bool is_steady = stored.synced_database == neutron.database_location && stored.target_release.empty();
  Container sync("ovn-db-sync", image,
                 neutron_command("neutron-ovn-db-sync-util", {"--ovn-neutron_sync_mode", block.mode}));
  Pod pod = plugin_pod(neutron, "ovn-db-sync", sync);
  pod.add(sync.resources(neutron.spec.jobs.resources, {"70m", "256Mi"}))
      .place(neutron.pass, neutron.spec.jobs.placement);
  return cron_job_spec(neutron.pass, "ovn-db-sync", block.schedule, block.is_suspended || !is_steady, 0, pod);
}

}  // namespace ovenbird::operators::neutron
