#pragma once

#include <string>

#include "kube/object.hpp"
#include "network/guard_views.hpp"
#include "network/matches.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// Of the node switch's ACLs. What none matches is allowed.
enum AclPriority : std::int64_t {
  // For policies that are not carried out.
  kIsolateInsteadPriority = 999,
  kIsolatePriority = 1000,
  kAllowPriority = 1001,
  // No policy overrules these.
  kZonePriority = 2000,
};

// Ports of the node switch, and the ACLs that hold for them. The same one may be made twice in one Rows.
class PortGroup {
 public:
  // What it is about tells it from other groups of its kind, and goes into external_ids.
  PortGroup(ovsdb::Rows& rows, std::string_view kind, std::string about);

  void add_pod(const kube::Key& pod);
  // Egress is judged after load balancing, and so by the real backend. Replies are always allowed.
  void allow(Direction direction, AclPriority priority, const std::string& match);
  void drop(Direction direction, AclPriority priority, const std::string& match);
  // One ACL for the pods of several groups, which the first holds.
  static void allow_for_all(const std::vector<PortGroup*>& groups, Direction direction, AclPriority priority,
                            const std::string& match);

 private:
  ovsdb::Row& add_acl(Direction direction, AclPriority priority, const std::string& ports,
                      const std::string& match, const char* action);

  ovsdb::Rows& rows_;
  std::string name_;
  ovsdb::StringMap external_ids_;
  ovsdb::RowId id_;
};

}  // namespace ovenbird::network
