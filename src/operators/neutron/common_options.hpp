#pragma once

#include "operators/kit/config_maps.hpp"
#include "operators/neutron/spec.hpp"

// The configuration that Neutron and its agent have in common.
namespace ovenbird::operators::neutron {

inline constexpr const char* kConfigFolder = "/etc/neutron";
inline constexpr const char* kStateFolder = "/var/lib/neutron";
inline constexpr const char* kOvnTlsFolder = "/etc/ovn/tls";
inline constexpr const char* kBrokerCaFolder = "/etc/rabbitmq-ca";

// State, logging and the bus, from a spec of either kind. JSON logging adds a file.
void add_common_options(const CommonSpec& spec, Ini& ini, Files& files);
// For "nb" or "sb".
void add_ovn_connection(Ini& ini, std::string_view database, const std::string& remotes);

// The step for ExtraConfigHealthy.
void report_overrides(Pass& pass, const std::vector<std::string>& replaced);

}  // namespace ovenbird::operators::neutron
