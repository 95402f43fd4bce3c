#include "base/text.hpp"
#include "operators/neutron/neutron.hpp"

namespace ovenbird::operators::neutron {
namespace {

void add_identity(Ini& ini, const std::string& section, const Document& spec, const Document& block,
                  const char* default_user) {
  const Document user = block["serviceUser"];
  ini.set(section, {{"auth_type", "password"},
                    {"auth_url", spec["keystoneEndpoint"].text()},
                    {"username", user["username"].text(default_user)},
                    {"project_name", user["projectName"].text("service")},
                    {"user_domain_name", user["userDomainName"].text("Default")},
                    {"project_domain_name", user["projectDomainName"].text("Default")},
                    {"region_name", block["region"].text()}});
}

void add_service_options(Ini& ini, const Document& spec, const Inputs& inputs) {
  const char* notifies = spec["nova"] ? "true" : "false";
  ini.set("DEFAULT", {{"core_plugin", "ml2"},
                      {"service_plugins", "ovn-router"},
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

  add_identity(ini, "keystone_authtoken", spec, spec, "neutron");
  ini.set("keystone_authtoken",
          {{"www_authenticate_uri", spec["keystonePublicEndpoint"].text(spec["keystoneEndpoint"].text())},
           {"memcached_servers", join(inputs.cache_servers, ",")}});
  ini.set("nova", {{"endpoint_type", spec["nova"] ? "internal" : ""}});
  if (spec["nova"]) add_identity(ini, "nova", spec, spec["nova"], "neutron-nova");
  for (const char* section : {"keystone_authtoken", "nova"}) ini.reserve(section, {"password"});
}

void add_driver_options(Ini& ini, const Inputs& inputs) {
  ini.set("ml2", {{"mechanism_drivers", "ovn"},
                  {"type_drivers", "geneve,flat"},
                  {"tenant_network_types", "geneve"},
                  {"extension_drivers", "port_security,dns_domain_ports,tag_ports_during_bulk_creation"}});
  ini.reserve("ml2", {"mechanism_drivers"});
  ini.set("ml2_type_geneve", {{"vni_ranges", "1:65536"}, {"max_header_size", "38"}});
  ini.set("ml2_type_flat", {{"flat_networks", "*"}});
  ini.set("securitygroup", {{"enable_security_group", "true"}});
  ini.reserve("securitygroup", {"enable_security_group"});
  ini.set("ovn", {{"ovn_l3_scheduler", "leastloaded"}, {"ovn_metadata_enabled", "true"}});
  add_ovn_connection(ini, "nb", inputs.northbound);
  add_ovn_connection(ini, "sb", inputs.southbound);
}

}  // namespace

Files render_config(const Document& spec, const Inputs& inputs, std::vector<std::string>& replaced) {
  // uWSGI expands %t in a file, but not on its command line.
  Files files{{"uwsgi.ini", "[uwsgi]\nstart-time = %t\n"}};
  Ini ini;
  add_common_options(spec, ini, files);
  add_service_options(ini, spec, inputs);
  add_driver_options(ini, inputs);
  replaced = ini.override_with(spec["extraConfig"]);
  files["ml2_conf.ini"] =
      ini.take({"ml2", "ml2_type_flat", "ml2_type_geneve", "ml2_type_gre", "ml2_type_vlan", "ml2_type_vxlan",
                "ovn", "ovn_nb_global", "ovs", "ovs_driver", "securitygroup", "sriov_driver"})
          .str();
  files["neutron.conf"] = ini.str();
  return files;
}

}  // namespace ovenbird::operators::neutron
