#include "base/containers.hpp"
#include "operators/ovn/central.hpp"

// The volumes of a database's members.
namespace ovenbird::operators::ovn {
namespace {

// Those that were made by hand, as from a snapshot, have no labels, and CobaltCore's lack the one that marks
// a child. One watch of all claims costs less than six by name.
std::vector<Document> member_claims(Pass& pass, const Database& database) {
  std::vector<Document> claims;
  for (int ordinal = 0; ordinal < database.spec.replicas; ++ordinal) {
    const kube::Key key{pass.name_space(), "db-" + database.member(ordinal)};
    if (Document claim = pass.cluster()->find(kClaims, Scope::all, key)) claims.push_back(std::move(claim));
  }
  return claims;
}

// A StatefulSet gives its claims the labels of its selector.
bool is_made_by_set(const Pass& pass, const Database& database, const Document& claim) {
  return claim.label(kInstanceLabel) == pass.name() && claim.label(kComponentLabel) == database.component;
}

bool is_set_reference(const Document& owner) { return owner["kind"].text() == kStatefulSets.kind; }

}  // namespace

std::optional<bool> may_have_data(Pass& pass, const Database& database) {
  std::vector<Document> traces = filtered(member_claims(pass, database), [&](const Document& claim) {
    return is_made_by_set(pass, database, claim) || claim["status"]["phase"].text() == "Bound" ||
           claim["spec"]["dataSource"];
  });
  if (const Document set = pass.child(kStatefulSets, database.name)) traces.assign(1, set);
  const auto is_kept = [&](const Document& trace) {
    const std::vector<Document> owners = trace.owners();
    return !trace.is_ending() && (owners.empty() || owners[0]["uid"].text() == pass.owner().uid);
  };
  if (traces.empty()) return false;
  return std::ranges::any_of(traces, is_kept) ? std::optional(true) : std::nullopt;
}

// Claims are owned by the resource and not by its StatefulSet, so deleting that loses no data.
void own_claims(Pass& pass, const Database& database) {
  const Owner& owner = pass.owner();
  const bool is_remote = owner.tie() == Tie::labels;
  for (const Document& claim : member_claims(pass, database)) {
    const std::vector<Document> owners = claim.owners();
    if (claim.is_ending() || !is_made_by_set(pass, database, claim) ||
        !std::ranges::all_of(owners, is_set_reference) || (owners.empty() && owner.owns(claim))) {
      continue;
    }
    json::object labels = owner.labels();
    labels[kManagerLabel] = manager_of(*owner.kind);
    json::object patch;
    patch["metadata"] = {{"resourceVersion", claim.resource_version()},
                         {"labels", std::move(labels)},
                         {"ownerReferences", is_remote ? json::array() : json::array(1, owner.reference())}};
    pass.patch(kClaims, claim, std::move(patch));
  }
}

}  // namespace ovenbird::operators::ovn
