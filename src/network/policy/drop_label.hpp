#pragma once

#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// In the external_ids of an ACL that drops and is no policy's: its reason, as docs/reference/flows.md lists
// them.
inline constexpr const char* kDropMark = "ovenbird-drop";

// OVN leaves an ACL's label in a register, from which the agent learns which ACL has dropped a packet. A cut
// connection keeps the label too, so the lowest and the highest bit are left to rules with DNS names.
inline ovsdb::Row& label_drop(ovsdb::Row& acl) {
  return acl.set("label", static_cast<std::int64_t>((ovsdb::UuidHash()(acl.id().uuid) & 0x7ffffffc) | 2));
}

inline ovsdb::Row& label_drop(ovsdb::Row& acl, const char* reason) {
  return label_drop(acl.add_entries("external_ids", {{kDropMark, reason}}));
}

}  // namespace ovenbird::network
