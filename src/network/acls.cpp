#include "network/acls.hpp"

#include "network/pods.hpp"
#include "network/tables.hpp"

namespace ovenbird::network {

PortGroup::PortGroup(ovsdb::Rows& rows, std::string_view kind, std::string about)
    : rows_(rows),
      name_(set_name(kind, rows.owner + "\n" + about)),
      external_ids_{{"ovenbird-owner", rows.owner}, {fmt::format("ovenbird-{}", kind), std::move(about)}},
      id_(rows.add(nb::kPortGroup, name_).set_map("external_ids", external_ids_).id()) {}

void PortGroup::add_pod(const kube::Key& pod) {
  rows_.attach(id_, "ports", ovsdb::RowId::of(pod_owner(pod), nb::kSwitchPort, pod_port_name(pod)));
}

void PortGroup::allow(Direction direction, AclPriority priority, const std::string& match) {
  add_acl(direction, priority, "@" + name_, match, "allow-related");
}

void PortGroup::drop(Direction direction, AclPriority priority, const std::string& match) {
  add_acl(direction, priority, "@" + name_, match, "drop");
}

void PortGroup::allow_for_all(const std::vector<PortGroup*>& groups, Direction direction,
                              AclPriority priority, const std::string& match) {
  PortGroup& first = *groups.front();
  if (groups.size() == 1) return first.allow(direction, priority, match);
  const std::string names = join(groups, ", ", [](const PortGroup* group) { return "@" + group->name_; });
  first.add_acl(direction, priority, "{" + names + "}", match, "allow-related")
      .set_map("external_ids", {{"ovenbird-owner", first.rows_.owner}, {"ovenbird-shared", "true"}});
}

ovsdb::Row& PortGroup::add_acl(Direction direction, AclPriority priority, const std::string& ports,
                               const std::string& match, const char* action) {
  const bool ingress = direction == Direction::ingress;
  const std::string whole = fmt::format("{} == {} && {}", ingress ? "outport" : "inport", ports, match);
  ovsdb::Row& acl = rows_.add(id_, "acls", nb::kAcl, fmt::format("{} {} {}", +priority, action, whole))
                        .set("direction", ingress ? "to-lport" : "from-lport")
                        .set("priority", priority)
                        .set("match", whole)
                        .set("action", action)
                        .set_map("external_ids", external_ids_);
  if (!ingress) acl.set_map("options", {{"apply-after-lb", "true"}});
  return acl;
}

}  // namespace ovenbird::network
