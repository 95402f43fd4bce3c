#include "operators/neutron/spec.hpp"

#include <fmt/core.h>

#include <array>

#include "operators/neutron/kinds.hpp"

namespace ovenbird::operators::neutron {
namespace {

std::optional<SecretKey> authority_in(const Document& block) {
  return read_optional<SecretKey>(block["caBundleSecretRef"], "ca.crt");
}

std::vector<std::string> vlan_ranges_of(const Document& networks) {
  std::vector<std::string> out;
  for (const Document& network : networks.items()) {
    const std::string name = network["physicalNetwork"].text();
    const std::vector<Document> ranges = network["ranges"].items();
    if (ranges.empty()) out.push_back(name);
    for (const Document& range : ranges)
      out.push_back(fmt::format("{}:{}:{}", name, range["min"].number(), range["max"].number()));
  }
  return out;
}

constexpr std::array kStatusFields{std::pair("endpoint", &NeutronStatus::endpoint),
                                   std::pair("installedRelease", &NeutronStatus::installed_release),
                                   std::pair("installedImage", &NeutronStatus::installed_image),
                                   std::pair("syncedDatabase", &NeutronStatus::synced_database),
                                   std::pair("targetRelease", &NeutronStatus::target_release),
                                   std::pair("upgradePhase", &NeutronStatus::upgrade_phase)};

}  // namespace

LoggingSpec LoggingSpec::read(const Document& block) {
  return {block["format"].text() == "json", block["level"].text("INFO"), block["debug"].flag(),
          block["perLoggerLevels"].text_map()};
}

MessagingSpec MessagingSpec::read(const Document& block) {
  return {block["clusterRef"]["name"].text(), read_optional<SecretKey>(block["secretRef"], "transport_url"),
          authority_in(block["tls"])};
}

CommonSpec CommonSpec::read(const Document& spec) {
  CommonSpec out{spec["openStackRelease"].text(), Image::read(spec["image"]),
                 read_optional<MessagingSpec>(spec["messaging"]), LoggingSpec::read(spec["logging"])};
  for (const auto& [section, options] : spec["extraConfig"].fields())
    out.extra_config[section] = options.text_map();
  return out;
}

SqlSpec SqlSpec::read(const Document& block) {
  SqlSpec out{.maria_db = block["clusterRef"]["name"].text(),
              .host = block["host"].text(),
              .port = block["port"].number(3306),
              .name = block["database"].text(),
              .secret = block["secretRef"]["name"].text(),
              .has_managed_user = block["clusterRef"] && block["credentialsMode"].text("Static") == "Static"};
  if (const Document tls = block["tls"]; tls && tls["mode"].text() != "disabled") {
    out.tls = {tls["mode"].text() == "verify-full", SecretKey::read(tls["caBundleSecretRef"], "ca.crt"),
               tls["clientCertSecretRef"]["name"].text()};
  }
  return out;
}

ServiceUser ServiceUser::read(const Document& block, const char* default_name) {
  const Document user = block["serviceUser"];
  return {.name = user["username"].text(default_name),
          .project = user["projectName"].text("service"),
          .user_domain = user["userDomainName"].text("Default"),
          .project_domain = user["projectDomainName"].text("Default"),
          .region = block["region"].text(),
          .password = SecretKey::read(user["secretRef"], "password")};
}

UwsgiSpec UwsgiSpec::read(const Document& block) {
  return {block["processes"].number(2), block["threads"].number(1), block["httpKeepAlive"].flag(true),
          block["httpKeepAliveTimeout"].optional_number(), block["harakiri"].optional_number()};
}

SyncSpec SyncSpec::read(const Document& block) {
  return {block["schedule"].text("0 * * * *"), block["syncMode"].text("log"), block["suspend"].flag()};
}

GatewaySpec GatewaySpec::read(const Document& block) {
  const std::string path = block["path"].text();
  const Document parent = block["parentRef"];
  return {.hostname = block["hostname"].text(),
          .path = path.starts_with('/') ? path : "/" + path,
          .name = parent["name"].text(),
          .name_space = parent["namespace"].text(),
          .section = parent["sectionName"].text(),
          .annotations = block["annotations"]};
}

PolicySpec PolicySpec::read(const Document& block) {
  return {block["ingress"].items(), block["additionalEgress"].items()};
}

AutoscalingSpec AutoscalingSpec::read(const Document& block, std::int64_t replicas) {
  const std::int64_t most = block["maxReplicas"].number();
  AutoscalingSpec out{block["minReplicas"].number(std::min(replicas, most)), most, {}, block["behavior"]};
  for (const auto& [resource, field] :
       {std::pair("cpu", "targetCPUUtilization"), std::pair("memory", "targetMemoryUtilization")}) {
    if (block[field]) out.utilization[resource] = block[field].number();
  }
  return out;
}

StoreRef StoreRef::read(const Document& block) {
  return {block["name"].text(), block["kind"].text() == kStores.kind};
}

NeutronSpec NeutronSpec::read(const Document& spec) {
  NeutronSpec out{CommonSpec::read(spec)};
  out.database = SqlSpec::read(spec["database"]);
  out.memcached = spec["cache"]["clusterRef"]["name"].text();
  out.cache_servers = spec["cache"]["servers"].texts();
  out.keystone = spec["keystoneEndpoint"].text();
  out.public_keystone = spec["keystonePublicEndpoint"].text(out.keystone);
  out.service_user = ServiceUser::read(spec, "neutron");
  out.nova_user = read_optional<ServiceUser>(spec["nova"], "neutron-nova");
  out.central = spec["ovn"]["centralRef"]["name"].text();
  out.central_namespace = spec["ovn"]["centralRef"]["namespace"].text();
  out.api = DeploymentSpec::read(spec["deployment"]);
  out.workers = DeploymentSpec::read(spec["workers"]["deployment"]);
  out.uwsgi = UwsgiSpec::read(spec["apiServer"]["uwsgi"]);
  out.jobs = JobsSpec::read(spec["jobs"], out.api.placement);
  out.ovn_sync = read_optional<SyncSpec>(spec["ovnDBSync"]);
  out.gateway = read_optional<GatewaySpec>(spec["gateway"]);
  out.network_policy = read_optional<PolicySpec>(spec["networkPolicy"]);
  out.autoscaling = read_optional<AutoscalingSpec>(spec["autoscaling"], out.api.replicas);
  out.disruption_budget = spec["podDisruptionBudget"];
  out.secret_store = read_optional<StoreRef>(spec["secretStoreRef"]);
  out.dns_servers = spec["dnsServers"].texts();
  out.vlan_ranges = vlan_ranges_of(spec["vlanNetworks"]);
  out.service_plugins = spec["servicePlugins"].texts();
  out.mechanism_drivers = spec["mechanismDrivers"].texts();
  return out;
}

NeutronStatus NeutronStatus::read(const Document& status) {
  NeutronStatus out;
  for (const auto& [key, field] : kStatusFields) out.*field = status[key].text();
  return out;
}

json::object NeutronStatus::json() const {
  json::object out;
  for (const auto& [key, field] : kStatusFields) set_text(out, key, this->*field);
  return out;
}

NovaMetadataSpec NovaMetadataSpec::read(const Document& block) {
  return {block["host"].text(), block["port"].number(8775), block["protocol"].text() == "https",
          read_optional<SecretKey>(block["sharedSecretRef"], "shared_secret"), authority_in(block)};
}

AgentSpec AgentSpec::read(const Document& spec) {
  return {CommonSpec::read(spec),
          spec["chassisRef"]["name"].text(),
          read_optional<NovaMetadataSpec>(spec["novaMetadata"]),
          spec["metadataWorkers"].number(4),
          spec["resources"],
          vertical_autoscaling_in(spec)};
}

}  // namespace ovenbird::operators::neutron
