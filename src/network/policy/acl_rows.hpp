#pragma once

#include "network/policy/acl_rule.hpp"

namespace ovenbird::network {

inline constexpr const char* kLogMeter = "acl-logging";
// OVN's priorities, for the tiers `admin` and `baseline`. Those of `firewall` stay below the tier `node`.
inline constexpr int kHighestPriority = 32767;
inline constexpr int kHighestFirewallPriority = 10'001;
// What the priorities of the tier `network_policy` are added to.
inline constexpr std::int64_t kNetworkPolicyPriority = 1000;

struct AclContext {
  std::int64_t network_policy_tier = 0;
  // PeerSets::use(). Rules that select no pods as peers need none.
  std::function<std::vector<std::uint16_t>(const PeerQuery&)> use_set;
};

// Writes rules as port groups and ACLs. PolicyCost estimates what this puts out.
void add_acls(const AddressPlan& plan, std::span<const AclRule> rules, ovsdb::Rows& rows,
              const AclContext& context = {});

// A port group with these pods. Returns its name.
std::string add_port_group(const Network& network, const AclRule::Origin& origin,
                           std::span<const SelectedPod* const> pods, ovsdb::Rows& rows);

}  // namespace ovenbird::network
