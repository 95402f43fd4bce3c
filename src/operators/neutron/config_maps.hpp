#pragma once

#include "operators/neutron/ini.hpp"
#include "operators/pass.hpp"

// The configuration that Neutron and its agent have in common, and the ConfigMaps that carry it.
namespace ovenbird::operators::neutron {

using Files = std::map<std::string, std::string>;

inline constexpr const char* kConfigFolder = "/etc/neutron";
inline constexpr const char* kStateFolder = "/var/lib/neutron";
inline constexpr const char* kOvnTlsFolder = "/etc/ovn/tls";
inline constexpr const char* kBrokerCaFolder = "/etc/rabbitmq-ca";

// State, logging and the bus, from a spec of either kind. JSON logging adds a file.
void add_common_options(const Document& spec, Ini& ini, Files& files);
// For "nb" or "sb".
void add_ovn_connection(Ini& ini, std::string_view database, const std::string& remotes);

// The step for ExtraConfigHealthy.
void report_overrides(Pass& pass, const std::vector<std::string>& replaced);

// Applies an immutable ConfigMap named after its content, and returns the name. It keeps the three newest
// older ones, and any that a pod or a template of `users` mounts.
std::string store_config(Pass& pass, const Files& files, const std::vector<const Resource*>& users);

}  // namespace ovenbird::operators::neutron
