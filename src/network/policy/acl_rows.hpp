#pragma once

#include "network/policy/acl_rule.hpp"

namespace ovenbird::network {

inline constexpr const char* kLogMeter = "acl-logging";
// OVN's priorities, for the tiers `admin` and `baseline`. Those of `firewall` stay below the tier `node`.
inline constexpr int kHighestPriority = 32767;
// Shared ACLs have the highest in that tier.
inline constexpr int kHighestBaselinePriority = kHighestPriority - 1;
inline constexpr int kHighestFirewallPriority = 10'001;
// What the priorities of the tier `network_policy` are added to.
inline constexpr std::int64_t kNetworkPolicyPriority = 1000;

// A NetworkPolicy's rule with many peers, for all of the node's pods that have such a rule. OVN has a flow
// for each of an ACL's peers, so one ACL for all costs far less than one for each policy.
struct SharedAcl {
  Direction direction;
  std::string match;
  AclRule::Log log;

  std::string name() const;
  bool operator==(const SharedAcl&) const = default;
};

// Followed by the name.
inline constexpr OwnerKind kSharedAclOwner{"shared ACL "};

struct AclContext {
  std::int64_t network_policy_tier = 0;
  // PeerSets::use(). Rules that select no pods as peers need none.
  std::function<std::vector<std::uint16_t>(const PeerQuery&)> use_set;
  // These are for rules with `is_shared`. The ACL exists for as long as some owner uses it.
  std::function<void(const SharedAcl&)> use_shared;
  std::function<bool(const PodSelection&)> is_large;
};

// Writes rules as port groups and ACLs. PolicyCost estimates what this puts out.
void add_acls(const AddressPlan& plan, std::span<const AclRule> rules, ovsdb::Rows& rows,
              const AclContext& context = {});

// Its port group is empty, for the rules' owners to fill.
void add_shared_acl(const AddressPlan& plan, const SharedAcl& acl, ovsdb::Rows& rows,
                    const AclContext& context);

// A port group with these pods. Returns its name.
std::string add_port_group(const Network& network, const AclRule::Origin& origin,
                           std::span<const SelectedPod* const> pods, ovsdb::Rows& rows);

}  // namespace ovenbird::network
