#include "network/peer_sets.hpp"

#include "network/matches.hpp"
#include "network/tables.hpp"

namespace ovenbird::network {
namespace {

constexpr std::size_t kLongestQueryText = 512;

std::string owner_of(const PeerQuery& query) { return "Peers/" + query.str(); }

}  // namespace

std::string PeerQuery::str() const {
  std::string text = fmt::format(
      "pods [{}] in {}", selection.pods.str(),
      selection.name_space.empty() ? "[" + selection.namespaces.str() + "]" : selection.name_space.str());
  if (port) text += fmt::format(" with the {} port {}", protocol_name(port->protocol), port->name.str());
  if (within) text += " within " + join(*within, ",");
  return text.size() <= kLongestQueryText ? text : set_name(text.substr(0, kLongestQueryText) + "...", text);
}

std::string PeerQuery::set_stem() const { return set_name("peers", str()); }

std::string address_set(const std::string& stem, Family family, std::uint16_t number) {
  return fmt::format("{}_{}{}", stem, ovn_ip(family), number != 0 ? fmt::format("_{}", number) : "");
}

ovsdb::RowId PeerSets::Asked::row(Family family, std::uint16_t number) const {
  return ovsdb::RowId::of(owner, nb::kAddressSet, address_set(stem, family, number));
}

std::vector<PodSelection> PeerSets::ask(const Symbol& name_space, const std::set<PeerQuery>& queries) {
  std::vector<PodSelection> moved;
  std::vector<Queries::iterator> now;
  for (const PeerQuery& query : queries) {
    const auto [at, is_new] = asked_.try_emplace(query);
    now.push_back(at);
    at->second.by.insert(name_space);
    if (!is_new) continue;
    at->second.owner = owner_of(query);
    at->second.stem = query.set_stem();
    for (const Family family : families_) at->second.rows[family] = at->second.row(family);
    changed_.insert(query);
    moved.push_back(query.selection);
  }
  for (const Queries::iterator at : std::exchange(by_namespace_[name_space], now)) {
    if (queries.contains(at->first)) continue;
    at->second.by.erase(name_space);
    if (!at->second.by.empty()) continue;
    changed_.insert(at->first);
    moved.push_back(at->first.selection);
    asked_.erase(at);
  }
  if (now.empty()) by_namespace_.erase(name_space);
  return moved;
}

void PeerSets::place(const kube::Key& key, const std::vector<Subject>& subjects, ovsdb::Rows& rows) {
  for (auto& [query, asked] : asked_) {
    std::set<std::uint16_t> numbers;
    for (const Subject& subject : subjects) {
      if (!subject.is_in(query.selection)) continue;
      for (const IpAddress& address : subject.addresses) {
        if (query.within && !covers(*query.within, address)) continue;
        if (!query.port) {
          rows.attach(asked.rows[address.family()], "addresses", address.str());
          continue;
        }
        for (const std::uint16_t number :
             subject.traits->ports_named(query.port->name, query.port->protocol)) {
          rows.attach(asked.row(address.family(), number), "addresses", address.str());
          numbers.insert(number);
        }
      }
    }
    if (query.port) count(query, asked, key, std::move(numbers));
  }
}

void PeerSets::count(const PeerQuery& query, Asked& asked, const kube::Key& key,
                     std::set<std::uint16_t> numbers) {
  bool has_changed = false;
  for (const std::uint16_t number : numbers)
    has_changed |= asked.port_numbers.add(key.name_space, number, +1);
  if (const auto before = asked.numbers_by_pod.extract(key)) {
    for (const std::uint16_t number : before.mapped())
      has_changed |= asked.port_numbers.add(key.name_space, number, -1);
  }
  if (has_changed) changed_.insert(query);
  if (!numbers.empty()) asked.numbers_by_pod[key] = std::move(numbers);
}

std::vector<std::uint16_t> PeerSets::numbers(const PeerQuery& query) const {
  const Asked* asked = lookup(asked_, query);
  return asked != nullptr ? asked->port_numbers.numbers(query.selection) : std::vector<std::uint16_t>();
}

void PeerSets::flush(FunctionRef<void(ovsdb::Rows)> output, std::set<Symbol>& affected) {
  for (const PeerQuery& query : std::exchange(changed_, {})) {
    ovsdb::Rows rows(owner_of(query));
    if (const Asked* asked = lookup(asked_, query)) {
      for (const std::uint16_t number : query.port ? numbers(query) : std::vector<std::uint16_t>{0}) {
        for (const Family family : families_)
          rows.add(nb::kAddressSet, address_set(asked->stem, family, number));
      }
      if (query.port) affected.insert(asked->by.begin(), asked->by.end());
    }
    output(std::move(rows));
  }
}

}  // namespace ovenbird::network
