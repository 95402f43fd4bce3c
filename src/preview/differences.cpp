#include "preview/differences.hpp"

#include "host/frames.hpp"

namespace ovenbird::preview {
namespace {

using network::Direction;
using Id = PortSets::Id;

bool is_pair(const End& from, const End& to) {
  return from.is_source && to.is_destination && from.address.family() == to.address.family() &&
         (from.kind == End::Kind::pods || to.kind == End::Kind::pods);
}

class Finder {
 public:
  Finder(const Ends& ends, Access& access, std::size_t most_entries)
      : ends_(ends), access_(access), ports_(access.ports), most_entries_(most_entries) {
    std::map<std::string, std::size_t> scopes;
    for (const Group& group : ends.groups) {
      const auto differs = [&](Direction direction) {
        return std::ranges::any_of(group.ends,
                                   [&](std::size_t end) { return access.may_differ(end, direction); });
      };
      const auto [scope, is_new] = scopes.emplace(group.scope, ends.groups.size() + scope_names_.size());
      if (is_new) scope_names_.push_back(group.scope);
      sides_.push_back({scope->second, differs(Direction::egress), differs(Direction::ingress)});
    }
  }

  void note_use(const network::Flow& flow) {
    if (ends_.is_beyond_policy(flow)) return;
    const auto source = ends_.find(flow.source, true);
    const auto destination = ends_.find(flow.destination, false);
    if (!source || !destination || !is_pair(ends_.all[*source], ends_.all[*destination])) return;
    const network::PortRange port = host::has_ports(flow.protocol)
                                        ? network::PortRange{Protocol{flow.protocol}, flow.port, flow.port}
                                        : network::PortRange{kNoPorts, 0, 0};
    const IpAddress& peer =
        (ends_.all[*source].kind == End::Kind::pods ? flow.destination : flow.source).address;
    note_use(*source, *destination, port, peer, flow.is_dropped());
    if (flow.is_dropped() || ends_.all[*destination].kind != End::Kind::outside) return;
    const auto has_port = [&](Id ports) { return ports_.has(ports, port.protocol, port.first); };
    for (const std::size_t name : ends_.names) {
      if (!is_pair(ends_.all[*source], ends_.all[name])) continue;
      if (!has_port(access_.allowed(*source, *destination, false))) {
        // No range lets it out, so some name must have. Which one is not known.
        note_use(*source, name, port, peer, false);
      } else if (has_port(changed(*source, name, false)) &&
                 !has_port(changed(*source, *destination, false))) {
        found_.names_of_unknown_use.insert(ends_.groups[ends_.all[name].group].name);
      }
    }
  }

  Differences run() {
    // The changed end stays the same in the inner loop, so that its rules stay in the processor's cache.
    for (std::size_t own = 0; own < sides_.size(); ++own) {
      for (std::size_t peer = 0; sides_[own].egress_differs && peer < sides_.size(); ++peer)
        compare(own, peer);
      for (std::size_t peer = 0; sides_[own].ingress_differs && peer < sides_.size(); ++peer) {
        if (!sides_[peer].egress_differs) compare(peer, own);
      }
    }
    found_.is_summary = detail_ != Detail::workloads;
    for (const auto& [key, sum] : sums_) entries(key).push_back(entry_of(key, sum));
    for (std::vector<Entry>* list : {&found_.closed, &found_.opened}) {
      std::ranges::sort(*list, {}, [](const Entry& each) {
        return std::tuple<bool, const std::string&, const std::string&, std::optional<Family>>(
            each.in_use == PortSets::kNone, each.source, each.destination, each.family);
      });
    }
    return std::move(found_);
  }

 private:
  // In turn: each pair, each changed workload with each namespace, and each pair of namespaces.
  enum class Detail { workloads, changed_workloads, namespaces };
  struct Side {
    std::size_t scope = 0;
    bool egress_differs = false;
    bool ingress_differs = false;
  };
  // A number is that of a group or, after those, of a scope.
  struct Key {
    std::size_t source = 0;
    std::size_t destination = 0;
    bool is_opened = false;
    std::optional<Family> family;
    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const noexcept { return key.source << 24 ^ key.destination; }
  };
  struct Sum {
    Id ports = PortSets::kNone;
    std::size_t pairs = 0;
  };
  struct Use {
    std::vector<network::PortRange> ports;
    std::vector<IpAddress> addresses;
  };

  std::vector<Entry>& entries(const Key& key) { return key.is_opened ? found_.opened : found_.closed; }

  // The same pair with the wider range for its outside end, if it has one.
  std::optional<std::pair<std::size_t, std::size_t>> widened(std::size_t source,
                                                             std::size_t destination) const {
    if (const std::size_t parent = ends_.all[source].parent; parent != End::kNoParent)
      return std::pair(parent, destination);
    if (const std::size_t parent = ends_.all[destination].parent; parent != End::kNoParent)
      return std::pair(source, parent);
    return std::nullopt;
  }

  Id changed(std::size_t source, std::size_t destination, bool is_opened) {
    const Access::Difference difference = access_.difference(source, destination);
    return is_opened ? difference.opened : difference.closed;
  }

  void note_use(std::size_t source, std::size_t destination, const network::PortRange& port,
                const IpAddress& peer, bool is_opened) {
    const Id ports = changed(source, destination, is_opened);
    if (!ports_.has(ports, port.protocol, port.first)) return;
    for (auto wider = widened(source, destination);
         wider && changed(wider->first, wider->second, is_opened) == ports;
         wider = widened(source, destination))
      std::tie(source, destination) = *wider;
    const End& from = ends_.all[source];
    const End& to = ends_.all[destination];
    Use& use = used_[{from.group, to.group, is_opened}][from.address.family()];
    use.ports.push_back(port);
    if (from.kind == End::Kind::outside || to.kind == End::Kind::outside || to.kind == End::Kind::name)
      use.addresses.push_back(peer);
  }

  void compare(std::size_t source, std::size_t destination) {
    PerFamily<bool> is_possible;
    PerFamily<Id> closed;
    PerFamily<Id> opened;
    for (const std::size_t from : ends_.groups[source].ends) {
      for (const std::size_t to : ends_.groups[destination].ends) {
        if (!is_pair(ends_.all[from], ends_.all[to])) continue;
        const Family family = ends_.all[from].address.family();
        is_possible[family] = true;
        const Access::Difference own = access_.difference(from, to);
        if (own == Access::Difference()) continue;
        const auto wider = widened(from, to);
        const Access::Difference around =
            wider ? access_.difference(wider->first, wider->second) : Access::Difference();
        if (own.closed != around.closed) closed[family] = ports_.either(closed[family], own.closed);
        if (own.opened != around.opened) opened[family] = ports_.either(opened[family], own.opened);
      }
    }
    for (const bool is_opened : {false, true}) {
      const PerFamily<Id>& ports = is_opened ? opened : closed;
      if (ports.v4 == ports.v6 || !is_possible.v4 || !is_possible.v6) {
        add({source, destination, is_opened}, std::max(ports.v4, ports.v6));
      } else {
        for (const Family family : kFamilies) add({source, destination, is_opened, family}, ports[family]);
      }
    }
  }

  void add(const Key& key, Id ports) {
    if (ports == PortSets::kNone) return;
    Use use;
    if (const auto* found = lookup(used_, Key{key.source, key.destination, key.is_opened})) {
      for (const Family family : kFamilies) {
        if (key.family.value_or(family) != family) continue;
        append(use.ports, (*found)[family].ports);
        append(use.addresses, (*found)[family].addresses);
      }
    }
    if (!use.ports.empty()) {
      Entry& entry = entries(key).emplace_back(entry_of(key, {ports, 1}));
      entry.in_use = ports_.of(std::move(use.ports));
      sort_unique(entry.addresses_in_use = std::move(use.addresses));
      return;
    }
    add_to_sum(key, {ports, 1});
    while (sums_.size() > most_entries_ && detail_ != Detail::namespaces) {
      detail_ = detail_ == Detail::workloads ? Detail::changed_workloads : Detail::namespaces;
      for (const auto& [finer, sum] : std::exchange(sums_, {})) add_to_sum(finer, sum);
    }
  }

  void add_to_sum(Key key, const Sum& more) {
    const auto widen = [&](std::size_t& number, bool Side::* differs) {
      if (number < sides_.size() && (detail_ == Detail::namespaces || !(sides_[number].*differs)))
        number = sides_[number].scope;
    };
    if (detail_ != Detail::workloads) {
      widen(key.source, &Side::egress_differs);
      widen(key.destination, &Side::ingress_differs);
    }
    Sum& sum = sums_[key];
    if (sum.ports != more.ports) sum.ports = ports_.either(sum.ports, more.ports);
    sum.pairs += more.pairs;
  }

  // The ranges within an outside end of the pair that do not fare as it does.
  void find_exceptions(std::size_t source, std::size_t destination, bool is_opened,
                       std::vector<std::string>& except) {
    const Id ports = changed(source, destination, is_opened);
    const bool is_inbound = ends_.all[source].kind != End::Kind::pods;
    if (ports == PortSets::kNone) return;
    for (const std::size_t child : ends_.all[is_inbound ? source : destination].children) {
      const auto [from, to] = is_inbound ? std::pair(child, destination) : std::pair(source, child);
      if (!is_pair(ends_.all[from], ends_.all[to])) continue;
      if (changed(from, to, is_opened) == ports) {
        find_exceptions(from, to, is_opened, except);
      } else {
        except.push_back(ends_.groups[ends_.all[child].group].name);
      }
    }
  }

  Entry entry_of(const Key& key, const Sum& sum) {
    const auto name = [&](std::size_t number) {
      return number < sides_.size() ? ends_.groups[number].name : scope_names_[number - sides_.size()];
    };
    Entry entry{name(key.source), name(key.destination), sum.ports, key.family};
    entry.pairs = sum.pairs;
    if (key.destination >= sides_.size()) return entry;
    for (const std::size_t to : ends_.groups[key.destination].ends) {
      if (ends_.all[to].kind == End::Kind::pods)
        append(entry.declared, ends_.classes[ends_.all[to].pod_class].state[key.is_opened]->declared);
      if (key.source >= sides_.size()) continue;
      for (const std::size_t from : ends_.groups[key.source].ends) {
        if (is_pair(ends_.all[from], ends_.all[to])) find_exceptions(from, to, key.is_opened, entry.except);
      }
    }
    sort_unique(entry.except);
    return entry;
  }

  const Ends& ends_;
  Access& access_;
  PortSets& ports_;
  std::size_t most_entries_;
  std::vector<Side> sides_;  // By group.
  std::vector<std::string> scope_names_;
  std::unordered_map<Key, PerFamily<Use>, KeyHash> used_;
  Detail detail_ = Detail::workloads;
  // Of what is not in use.
  std::unordered_map<Key, Sum, KeyHash> sums_;
  Differences found_;
};

}  // namespace

Differences find_differences(const Ends& ends, Access& access, const network::FlowCounts& flows,
                             std::size_t most_entries) {
  Finder finder(ends, access, most_entries);
  for (const auto& [flow, count] : flows) {
    if (flow.network.empty()) finder.note_use(flow);
  }
  return finder.run();
}

}  // namespace ovenbird::preview
