#include "network/policy/domain_sets.hpp"

#include "network/model/matches.hpp"
#include "network/model/ovn_tables.hpp"

namespace ovenbird::network {
namespace {

constexpr OwnerKind kDomainOwner{"Domain/"};

}  // namespace

std::string domain_set(const DomainPattern& pattern, Family family) {
  return fmt::format("{}_{}", set_name("domain", pattern.str()), ovn_ip(family));
}

DomainSets::DomainSets(Model& model) : used_(model.engine), addresses_(model.engine) {
  patterns_.on_erase = [this](const DomainPattern& pattern) {
    used_.set({.name = pattern.str()}, std::nullopt);
  };
  model.northbound(kDomainOwner)
      .for_each(used_)
      .translate([&](const kube::Key& key, Inputs& in, Outputs& out) {
        if (used_.find(in, key) == nullptr) return;
        const Addresses* known = addresses_.find(in, key);
        for (const Family family : model.config.plan.families()) {
          const ovsdb::RowId set = out.rows.add(nb::kAddressSet, domain_set({key.name}, family)).id();
          if (known == nullptr) continue;
          for (const IpAddress& address : of_family(*known, family))
            out.rows.attach(set, "addresses", address.str());
        }
      });
}

void DomainSets::use(Inputs& in, std::span<const DomainPattern> patterns,
                     std::span<const SelectedPod* const> clients) {
  if (patterns.empty()) return;
  for (const DomainPattern& pattern : patterns) {
    if (patterns_.read(in, pattern).second) used_.set({.name = pattern.str()}, true);
  }
  for (const SelectedPod* pod : clients) clients_.read(in, *pod->key);
}

void DomainSets::observe(std::function<void(const DomainPattern&, bool)> observer) {
  used_.observe([observer = std::move(observer)](const kube::Key& key, const bool*, const bool* after) {
    observer({key.name}, after != nullptr);
  });
}

void DomainSets::set_addresses(const DomainPattern& pattern, Addresses addresses) {
  addresses_.set({.name = pattern.str()}, unless_empty(std::move(addresses)));
}

std::map<DomainPattern, DomainSets::Addresses> DomainSets::read(const ovsdb::Replica& northbound) {
  std::map<DomainPattern, Addresses> found;
  northbound.visit_rows([&](const ovsdb::Uuid& uuid) {
    const ovsdb::Row& row = *northbound.find(uuid);
    if (&row.table() != &nb::kAddressSet || !uuid.is_ours()) return;
    const std::string_view owner = row["external_ids"].text_at("ovenbird-owner");
    if (!owner.starts_with(kDomainOwner.prefix)) return;
    for (const ovsdb::Atom& atom : row["addresses"].keys()) {
      const auto* text = std::get_if<Symbol>(&atom);
      if (const auto address = text != nullptr ? IpAddress::parse(text->str()) : std::nullopt)
        found[{owner.substr(kDomainOwner.prefix.size())}].insert(*address);
    }
  });
  return found;
}

}  // namespace ovenbird::network
