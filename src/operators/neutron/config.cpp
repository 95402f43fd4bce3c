#include "base/containers.hpp"
#include "base/text.hpp"
#include "operators/neutron/neutron.hpp"

namespace ovenbird::operators::neutron {
namespace {

void add_identity(Ini& ini, const std::string& section, const NeutronSpec& spec, const ServiceUser& user) {
  ini.set(section, {{"auth_type", "password"},
                    {"auth_url", spec.keystone},
                    {"username", user.name},
                    {"project_name", user.project},
                    {"user_domain_name", user.user_domain},
                    {"project_domain_name", user.project_domain},
                    {"region_name", user.region}});
}

std::string list_of(std::vector<std::string> first, const std::vector<std::string>& more) {
  append(first, more);
  return join(first, ",");
}

void add_service_options(Ini& ini, const Neutron& neutron) {
  const NeutronSpec& spec = neutron.spec;
  const char* notifies = spec.nova_user ? "true" : "false";
  ini.set("DEFAULT", {{"core_plugin", "ml2"},
                      {"service_plugins", list_of({"ovn-router"}, spec.service_plugins)},
                      {"auth_strategy", "keystone"},
                      {"api_paste_config", "/var/lib/openstack/etc/neutron/api-paste.ini"},
                      {"rpc_workers", "0"},
                      {"rpc_state_report_workers", "0"},
                      {"dhcp_agent_notification", "false"},
                      {"dns_domain", "cobaltcore.local."},
                      {"notify_nova_on_port_status_changes", notifies},
                      {"notify_nova_on_port_data_changes", notifies}});
  ini.reserve("DEFAULT", {"auth_strategy", "api_paste_config"});
  ini.set("database", {{"connection", "mysql+pymysql://placeholder"}});
  ini.reserve("database", {"connection"});

  add_identity(ini, "keystone_authtoken", spec, spec.service_user);
  ini.set("keystone_authtoken", {{"www_authenticate_uri", spec.public_keystone},
                                 {"memcached_servers", join(neutron.cache_servers, ",")}});
  ini.set("nova", {{"endpoint_type", spec.nova_user ? "internal" : ""}});
  if (spec.nova_user) add_identity(ini, "nova", spec, *spec.nova_user);
  for (const char* section : {"keystone_authtoken", "nova"}) ini.reserve(section, {"password"});
}

// Without them, a peer that falls silent holds each of the API's few threads for good. neutron-db-manage
// reads no connection_parameters, so a migration may take its time.
void add_timeouts(Ini& ini, const NeutronSpec& spec) {
  ini.set_default("database",
                  {{"connection_parameters", "connect_timeout=10&read_timeout=120&write_timeout=120"}});
  ini.set_default("keystone_authtoken", {{"http_connect_timeout", "10"}});
  if (spec.nova_user) ini.set_default("nova", {{"timeout", "30"}});
}

// For a family without a server, Neutron would give guests the pod's own, which they cannot reach. The
// unspecified address makes it give none.
void add_dns_servers(Ini& ini, const std::vector<std::string>& given) {
  std::vector<std::string> servers = given;
  const auto is_ipv6 = [](const std::string& address) { return address.contains(':'); };
  if (std::ranges::all_of(given, is_ipv6)) servers.emplace_back("0.0.0.0");
  if (std::ranges::none_of(given, is_ipv6)) servers.emplace_back("::");
  (ini.*(given.empty() ? &Ini::set_default : &Ini::set))("ovn", {{"dns_servers", join(servers, ",")}});
}

void add_driver_options(Ini& ini, const Neutron& neutron) {
  const NeutronSpec& spec = neutron.spec;
  std::vector<std::string> extensions{"port_security", "dns_domain_ports", "tag_ports_during_bulk_creation"};
  if (contains(spec.service_plugins, "qos")) extensions.emplace_back("qos");
  ini.set("ml2", {{"mechanism_drivers", list_of({"ovn"}, spec.mechanism_drivers)},
                  {"type_drivers", spec.vlan_ranges.empty() ? "geneve,flat" : "geneve,flat,vlan"},
                  {"tenant_network_types", "geneve"},
                  {"extension_drivers", join(extensions, ",")}});
  ini.set("ml2_type_geneve", {{"vni_ranges", "1:65536"}, {"max_header_size", "38"}});
  ini.set("ml2_type_flat", {{"flat_networks", "*"}});
  if (!spec.vlan_ranges.empty())
    ini.set("ml2_type_vlan", {{"network_vlan_ranges", join(spec.vlan_ranges, ",")}});
  ini.set("securitygroup", {{"enable_security_group", "true"}});
  ini.reserve("securitygroup", {"enable_security_group"});
  ini.set("ovn", {{"ovn_l3_scheduler", "leastloaded"}, {"ovn_metadata_enabled", "true"}});
  add_dns_servers(ini, spec.dns_servers);
  add_ovn_connection(ini, "nb", neutron.northbound);
  add_ovn_connection(ini, "sb", neutron.southbound);
}

}  // namespace

Files render_config(const Neutron& neutron, std::vector<std::string>& replaced) {
  // uWSGI expands %t in a file, but not on its command line.
  Files files{{"uwsgi.ini", "[uwsgi]\nstart-time = %t\n"}};
  Ini ini;
  add_common_options(neutron.spec, ini, files);
  add_service_options(ini, neutron);
  add_timeouts(ini, neutron.spec);
  add_driver_options(ini, neutron);
  replaced = ini.override_with(neutron.spec.extra_config);
  files["ml2_conf.ini"] =
      ini.take({"ml2", "ml2_type_flat", "ml2_type_geneve", "ml2_type_gre", "ml2_type_vlan", "ml2_type_vxlan",
                "ovn", "ovn_nb_global", "ovs", "ovs_driver", "securitygroup", "sriov_driver"})
          .str();
  files["neutron.conf"] = ini.str();
  return files;
}

}  // namespace ovenbird::operators::neutron
