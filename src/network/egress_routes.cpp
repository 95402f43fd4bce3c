#include "network/egress_routes.hpp"

namespace ovenbird::network {
namespace {

// The gateway router's SNAT has its connections there.
constexpr int kSnatZone = 0;

}  // namespace

void EgressRoutes::mark_held_by(const std::string& node) {
  for (const auto& [key, egress] : objects_.all()) {
    if (egress.item_on(node) != nullptr) mark(key.name);
  }
}

void EgressRoutes::mark_all() {
  for (const auto& [key, egress] : objects_.all()) mark(key.name);
}

void EgressRoutes::set_doubted(std::set<IpAddress> addresses) {
  doubted_ = std::move(addresses);
  for (const auto& [object, address] : claims_) mark(object);
}

std::set<IpAddress> EgressRoutes::claims() const {
  std::set<IpAddress> addresses;
  for (const auto& [object, address] : claims_) addresses.insert(address);
  return addresses;
}

// The first by name wins, so that the order in which they were made does not matter. A sandbox that has lost
// its labels goes with all that it may have had: it must not leave its set before it is cut off.
std::vector<const EgressIp*> EgressRoutes::objects_of(const Subject& subject, Family family) const {
  std::vector<const EgressIp*> found;
  for (const auto& [key, egress] : objects_.all()) {
    if (!egress.families[family]) continue;
    if (subject.is_in(egress.selection)) return {&egress};
    if (subject.may_have_been_in(egress.selection.namespaces)) found.push_back(&egress);
  }
  return found;
}

void EgressRoutes::place(const Site& site, const kube::Key& key, const std::vector<Subject>& subjects,
                         bool is_running, ovsdb::Rows& rows, HostEgress& host) {
  std::set<Placement> now;
  for (const Subject& subject : subjects) {
    for (const Family family : site.plan().families()) {
      for (const EgressIp* egress : objects_of(subject, family)) {
        if (add_selected_pod(site, *egress, subject, family, rows, host))
          now.insert({egress->key.name, subject.is_local, family});
      }
    }
  }
  auto held = placed_.extract(key);
  const std::set<Placement> before = held ? std::move(held.mapped()) : std::set<Placement>();
  if (now != before) {
    count(now, +1);
    count(before, -1);
    for (const Subject& subject : subjects) {
      for (const IpAddress& address : subject.addresses) {
        const auto in_family = [&](std::set<Placement> all) {
          std::erase_if(all, [&](const Placement& each) { return each.family != address.family(); });
          return all;
        };
        const std::set<Placement> from = in_family(before);
        const std::set<Placement> to = in_family(now);
        if (from != to && (subject.is_local ? is_running : !from.empty() && !to.empty()))
          forget_({{.from = address}, kSnatZone});
      }
    }
  }
  if (!now.empty()) placed_[key] = std::move(now);
}

void EgressRoutes::count(const std::set<Placement>& placements, int change) {
  for (const auto& [object, is_local, family] : placements) {
    if (!is_local) continue;
    const int pods = local_pods_[object] += change;
    if (pods == 0) local_pods_.erase(object);
    if (pods == 0 || pods == change) mark(object.str());
  }
}

void EgressRoutes::flush(const Site& site, FunctionRef<void(ovsdb::Rows, HostEgress)> output) {
  for (const std::string& name : std::exchange(dirty_, {})) {
    const EgressIp* egress = objects_.find({.name = name});
    const auto claim = egress != nullptr ? egress_claim(site, *egress) : std::nullopt;
    if (const auto before = claims_.extract(name); before && (!claim || claim->address != before.mapped()))
      forget_({{.seen_from = before.mapped()}, kSnatZone, std::nullopt});
    if (claim) claims_[name] = claim->address;

    ovsdb::Rows rows(egress_owner(name));
    HostEgress host;
    const auto held = claim && !doubted_.contains(claim->address) ? claim : std::nullopt;
    if (claim || local_pods_.contains(name)) add_egress_ip(site, *egress, held, nodes_, rows);
    if (held) host.held.insert(*held);
    output(std::move(rows), std::move(host));
  }
}

}  // namespace ovenbird::network
