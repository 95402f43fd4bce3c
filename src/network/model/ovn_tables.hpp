#pragma once

#include <array>

#include "ovsdb/schema.hpp"

// The columns that we use of the three databases. See ovn-nb(5), ovn-sb(5) and ovs-vswitchd.conf.db(5).
namespace ovenbird::network {

namespace columns {

using ovsdb::Column;
using enum ovsdb::Kind;

inline constexpr Column kName{"name", string};
inline constexpr Column kOptions{"options", map};
inline constexpr Column kExternalIds{"external_ids", shared_map};
inline constexpr Column kOtherConfig{"other_config", shared_map};

// clang-format off
inline constexpr auto kGlobal = std::to_array<Column>({{"nb_cfg", counter}});
inline constexpr auto kSwitch = std::to_array<Column>({
    kName, kExternalIds, {"other_config", map}, {"ports", members}, {"acls", members}, {"qos_rules", members},
    {"load_balancer_group", members}});
inline constexpr auto kSwitchPort = std::to_array<Column>({
    kName, kExternalIds, kOptions, {"type", string}, {"addresses", set}, {"port_security", set},
    {"tag_request", optional}});
inline constexpr auto kAcl = std::to_array<Column>({
    kExternalIds, kOptions, {"direction", string}, {"priority", integer}, {"match", string}, {"action", string},
    {"tier", integer}, {"label", integer}, {"log", boolean}, {"name", optional}, {"severity", optional},
    {"meter", optional}});
inline constexpr auto kMeter = std::to_array<Column>({
    kName, kExternalIds, {"unit", string}, {"bands", set}, {"fair", optional}});
inline constexpr auto kMeterBand = std::to_array<Column>({{"action", string}, {"rate", integer}});
inline constexpr auto kPortGroup = std::to_array<Column>({kName, kExternalIds, {"ports", members}, {"acls", members}});
inline constexpr auto kAddressSet = std::to_array<Column>({kName, kExternalIds, {"addresses", members}});
inline constexpr auto kQos = std::to_array<Column>({
    kExternalIds, {"direction", string}, {"priority", integer}, {"match", string}, {"action", map},
    {"bandwidth", map}});
inline constexpr auto kRouter = std::to_array<Column>({
    kName, kExternalIds, kOptions, {"ports", members}, {"static_routes", members}, {"policies", members},
    {"nat", members}, {"load_balancer_group", members}});
inline constexpr auto kRouterPort = std::to_array<Column>({
    kName, kExternalIds, kOptions, {"mac", string}, {"networks", set}});
inline constexpr auto kRoute = std::to_array<Column>({
    kExternalIds, {"ip_prefix", string}, {"nexthop", string}, {"output_port", optional}, {"policy", optional}});
inline constexpr auto kPolicy = std::to_array<Column>({
    kExternalIds, kOptions, {"priority", integer}, {"match", string}, {"action", string}, {"nexthops", set}});
inline constexpr auto kNat = std::to_array<Column>({
    kExternalIds, {"type", string}, {"external_ip", string}, {"logical_ip", string}, {"match", string},
    {"priority", integer}});
inline constexpr auto kLoadBalancer = std::to_array<Column>({
    kName, kExternalIds, kOptions, {"protocol", optional}, {"vips", map}});
inline constexpr auto kLoadBalancerGroup = std::to_array<Column>({kName, {"load_balancer", members}});
inline constexpr auto kMacBinding = std::to_array<Column>({{"logical_port", string}, {"ip", string}, {"mac", string}});

inline constexpr auto kChassis = std::to_array<Column>({
    kName, kExternalIds, kOtherConfig, {"hostname", string}, {"encaps", set}});
inline constexpr auto kEncap = std::to_array<Column>({
    kOptions, {"type", string}, {"ip", string}, {"chassis_name", string}});

inline constexpr auto kVSwitch = std::to_array<Column>({
    kExternalIds, {"bridges", members}, {"next_cfg", counter}, {"cur_cfg", integer}});
inline constexpr auto kBridge = std::to_array<Column>({
    kName, kExternalIds, kOtherConfig, {"datapath_type", string}, {"ports", members}});
inline constexpr auto kPort = std::to_array<Column>({kName, kOtherConfig, {"interfaces", set}});
inline constexpr auto kInterface = std::to_array<Column>({
    kName, kExternalIds, {"type", string}, {"mac", optional}, {"mtu_request", optional}, {"ofport", observed},
    {"error", observed}});
// clang-format on

}  // namespace columns

namespace nb {
inline constexpr ovsdb::Table kGlobal{"NB_Global", true, columns::kGlobal};
inline constexpr ovsdb::Table kSwitch{"Logical_Switch", true, columns::kSwitch};
inline constexpr ovsdb::Table kSwitchPort{"Logical_Switch_Port", false, columns::kSwitchPort};
inline constexpr ovsdb::Table kAcl{"ACL", false, columns::kAcl};
inline constexpr ovsdb::Table kPortGroup{"Port_Group", true, columns::kPortGroup};
inline constexpr ovsdb::Table kAddressSet{"Address_Set", true, columns::kAddressSet};
inline constexpr ovsdb::Table kQos{"QoS", false, columns::kQos};
inline constexpr ovsdb::Table kMeter{"Meter", true, columns::kMeter};
inline constexpr ovsdb::Table kMeterBand{"Meter_Band", false, columns::kMeterBand};
inline constexpr ovsdb::Table kRouter{"Logical_Router", true, columns::kRouter};
inline constexpr ovsdb::Table kRouterPort{"Logical_Router_Port", false, columns::kRouterPort};
inline constexpr ovsdb::Table kRoute{"Logical_Router_Static_Route", false, columns::kRoute};
inline constexpr ovsdb::Table kPolicy{"Logical_Router_Policy", false, columns::kPolicy};
inline constexpr ovsdb::Table kNat{"NAT", false, columns::kNat};
inline constexpr ovsdb::Table kLoadBalancer{"Load_Balancer", true, columns::kLoadBalancer};
inline constexpr ovsdb::Table kLoadBalancerGroup{"Load_Balancer_Group", true, columns::kLoadBalancerGroup};
inline constexpr ovsdb::Table kMacBinding{"Static_MAC_Binding", true, columns::kMacBinding};
inline constexpr std::array kTables = {
    &kSwitch,     &kSwitchPort, &kAcl,       &kRouter,       &kRouterPort,
    &kRoute,      &kPolicy,     &kNat,       &kLoadBalancer, &kLoadBalancerGroup,
    &kMacBinding, &kGlobal,     &kPortGroup, &kAddressSet,   &kQos,
    &kMeter,      &kMeterBand};
inline constexpr ovsdb::Schema kSchema{"OVN_Northbound", kTables};
}  // namespace nb

namespace sb {
inline constexpr ovsdb::Table kChassis{"Chassis", true, columns::kChassis};
inline constexpr ovsdb::Table kEncap{"Encap", false, columns::kEncap};
inline constexpr std::array kTables = {&kChassis, &kEncap};
inline constexpr ovsdb::Schema kSchema{"OVN_Southbound", kTables};
}  // namespace sb

namespace ovs {
inline constexpr ovsdb::Table kVSwitch{"Open_vSwitch", true, columns::kVSwitch};
inline constexpr ovsdb::Table kBridge{"Bridge", false, columns::kBridge};
inline constexpr ovsdb::Table kPort{"Port", false, columns::kPort};
inline constexpr ovsdb::Table kInterface{"Interface", false, columns::kInterface};
inline constexpr std::array kTables = {&kVSwitch, &kBridge, &kPort, &kInterface};
inline constexpr ovsdb::Schema kSchema{"Open_vSwitch", kTables};
}  // namespace ovs

}  // namespace ovenbird::network
