#include <fmt/core.h>

#include "operators/neutron/neutron.hpp"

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

json::object database_tls_source(const Document& tls) {
  json::object authority = authority_source(tls["caBundleSecretRef"]);
  authority["name"] = tls["caBundleSecretRef"]["name"].text();
  authority.erase("secretName");
  json::object client{{"name", tls["clientCertSecretRef"]["name"].text()}};
  for (const char* key : {"tls.crt", "tls.key"})
    array_at(client, "items").push_back({{"key", key}, {"path", key}});
  json::object source{{"defaultMode", 0400}};
  for (const json::object& secret : {authority, client})
    array_at(source, "sources").push_back(json::object{{"secret", secret}});
  return source;
}

// What every process gets. The caller adds the container to the pod.
Pod process_pod(const Pass& pass, const Inputs& inputs, const std::string& component, Container& process) {
  Pod pod(pass, component);
  pod.config_map("config", inputs.config_map).secret("ovn-tls", pass.name("ovn-client")).scratch("state");
  process.mount("config", kConfigFolder, true)
      .mount("ovn-tls", kOvnTlsFolder, true)
      .mount("state", kStateFolder);
  process.env("TMPDIR", kStateFolder).env("LC_ALL", "C.UTF-8");
  inputs.database.give_to(process, pod);
  inputs.bus.url.give_to(process, pod);
  mount_broker_authority(pass, process, pod);
  if (uses_database_tls(pass.spec())) {
    pod.volume("db-tls", "projected", database_tls_source(pass.spec()["database"]["tls"]));
    process.mount("db-tls", kDatabaseTlsFolder, true);
  }
  return pod;
}

// One that loads the plugin, and so speaks to OVN and Nova.
Pod plugin_pod(const Pass& pass, const Inputs& inputs, const std::string& component, Container& process) {
  Pod pod = process_pod(pass, inputs, component, process);
  pod.annotate("neutron.c5c3.io/ovn-client-hash", inputs.ovn_client_hash);
  if (inputs.nova_user) inputs.nova_user->give_to(process, pod);
  return pod;
}

json::object job_template(Pass& pass, Pod& pod) {
  pod.place_job(pass, pass.spec()["jobs"], pass.spec()["deployment"]).spec["restartPolicy"] = "Never";
  return pod.pod_template();
}

std::vector<std::string> uwsgi_command(const Document& uwsgi, bool on_ipv6) {
  std::vector<std::string> words{"uwsgi", "--http", fmt::format("{}:{}", on_ipv6 ? "[::]" : "", kApiPort)};
  const auto add = [&](const char* flag, const Document& given, std::int64_t fallback = 0) {
    if (given || fallback != 0) words.insert(words.end(), {flag, std::to_string(given.number(fallback))});
  };
  if (!uwsgi["httpKeepAlive"].flag(true)) {
    // uWSGI would close the connection unannounced, and lose the client's next request.
    words.insert(words.end(), {"--add-header", "Connection: close"});
  } else if (const Document seconds = uwsgi["httpKeepAliveTimeout"]) {
    // To uWSGI, 1 only means "on".
    words.push_back(fmt::format("--http-keepalive={}", std::max<std::int64_t>(seconds.number(0), 2)));
  } else {
    words.emplace_back("--http-keepalive");
  }
  words.insert(words.end(),
               {"--log-master", "--log-format", "%(addr) %(method) %(uri) %(status) %(size) B %(msecs) ms",
                "--module", "neutron.wsgi.api", "--master", "--lazy-apps", "--need-app"});
  add("--processes", uwsgi["processes"], 2);
  add("--threads", uwsgi["threads"], 1);
  add("--harakiri", uwsgi["harakiri"]);
  words.insert(words.end(), {"--ini", fmt::format("{}/uwsgi.ini", kConfigFolder)});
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

json::object api_deployment(Pass& pass, const Inputs& inputs) {
  const Document block = pass.spec()["deployment"];
  const Document uwsgi = pass.spec()["apiServer"]["uwsgi"];
  const std::int64_t mebibytes =
      112 + uwsgi["processes"].number(2) * (200 + 16 * (uwsgi["threads"].number(1) - 1));
  // The central's Services are of the cluster's first family, and so is ours.
  Container server("neutron-api", inputs.image, uwsgi_command(uwsgi, inputs.northbound.contains('[')));
  Pod pod = plugin_pod(pass, inputs, kApi, server);
  inputs.service_user.give_to(server, pod);
  server.env("OS_NEUTRON_CONFIG_DIR", kConfigFolder)
      .env("OS_NEUTRON_CONFIG_FILES", "neutron.conf;ml2_conf.ini")
      .port("neutron-api", kApiPort)
      .resources(block["resources"], {"70m", fmt::format("{}Mi", mebibytes), true})
      .before_stop({"sleep", std::to_string(block["preStopSleepSeconds"].number(5))});
  server.fields["startupProbe"] = api_probe(0, 10, 8, 30);
  server.fields["readinessProbe"] = api_probe(10, 15, 10, 3);
  server.fields["livenessProbe"] = api_probe(15, 20, 10, 3);
  return deployment_spec(pass, block, pod.add(server));
}

json::object worker_deployment(Pass& pass, const Inputs& inputs, const char* component) {
  const Document block = pass.spec()["workers"]["deployment"];
  Container worker(component, inputs.image, neutron_command(fmt::format("neutron-{}", component)));
  Pod pod = plugin_pod(pass, inputs, component, worker);
  worker.resources(block["resources"], kProcessResources);
  if (const Document pause = block["preStopSleepSeconds"])
    worker.before_stop({"sleep", std::to_string(pause.number())});
  json::object spec = deployment_spec(pass, block, pod.add(worker));
  // They have no probe, so one that ends as soon as it has loaded must not count as rolled out.
  spec["minReadySeconds"] = 10;
  return spec;
}

json::object migration_job(Pass& pass, const Inputs& inputs, const std::string& component,
                           const std::vector<std::string>& arguments) {
  Container manage(component, inputs.image, neutron_command("neutron-db-manage", arguments));
  Pod pod = process_pod(pass, inputs, component, manage);
  pod.add(manage.resources(pass.spec()["jobs"]["resources"], kProcessResources));
  return {{"backoffLimit", 4}, {"template", job_template(pass, pod)}};
}

// It runs the image that the schema is of, and not at all while the schema is missing or changing.
json::object ovn_sync_cron_job(Pass& pass, const Inputs& inputs) {
  const Document block = pass.spec()["ovnDBSync"];
  const Document status = pass.resource()["status"];
  const Image image{status["installedImage"].text(inputs.image.reference), inputs.image.pull_policy};
  const bool is_steady =
      status["syncedDatabase"].text() == database_location(pass) && !status["targetRelease"];
  Container sync("ovn-db-sync", image,
                 neutron_command("neutron-ovn-db-sync-util",
                                 {"--ovn-neutron_sync_mode", block["syncMode"].text("log")}));
  Pod pod = plugin_pod(pass, inputs, "ovn-db-sync", sync);
  pod.add(sync.resources(pass.spec()["jobs"]["resources"], {"70m", "256Mi"}));
  json::object run = with_spec(
      {{"backoffLimit", 0}, {"activeDeadlineSeconds", 3600}, {"template", job_template(pass, pod)}});
  object_at(run, "metadata")["labels"] = pass.labels("ovn-db-sync");
  return {{"schedule", block["schedule"].text("0 * * * *")},
          {"suspend", block["suspend"].flag() || !is_steady},
          {"concurrencyPolicy", "Forbid"},
          {"jobTemplate", std::move(run)}};
}

}  // namespace ovenbird::operators::neutron
