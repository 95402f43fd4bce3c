#pragma once

#include <map>
#include <set>
#include <string>

#include "network/port_numbers.hpp"
#include "network/subject.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// The pods that a rule names as its peers.
struct PeerQuery {
  PodSelection selection;
  // When set, only pods that have such a port, in one address set for each number that it stands for.
  std::optional<PortName> port;
  // When set, only these of their addresses. Merged.
  std::optional<std::vector<Subnet>> within;

  // A long one is cut short, and ends in a hash.
  std::string str() const;
  // What the names of its address sets begin with.
  std::string set_stem() const;
  auto operator<=>(const PeerQuery&) const = default;
};

// The number is 0 for a query without a port.
std::string address_set(const std::string& stem, Family family, std::uint16_t number = 0);

// The address sets of the queries that this node's policies ask. Equal queries share theirs. Each pod owns
// its addresses in them, so a pod's change costs the same however large they are.
class PeerSets {
 public:
  explicit PeerSets(std::vector<Family> families) : families_(std::move(families)) {}

  // Replaces what a namespace's policies ask. Returns the selections whose pods have to be placed again.
  std::vector<PodSelection> ask(const Symbol& name_space, const std::set<PeerQuery>& queries);

  // Puts the pods of that name, of which there may be none, into their sets.
  void place(const kube::Key& key, const std::vector<Subject>& subjects, ovsdb::Rows& rows);

  // What the query's port name stands for in the pods placed so far.
  std::vector<std::uint16_t> numbers(const PeerQuery& query) const;

  // Puts out the sets that have come or gone, and adds to `affected` the namespaces whose numbers() changed.
  void flush(FunctionRef<void(ovsdb::Rows)> output, std::set<Symbol>& affected);

 private:
  struct Asked {
    std::set<Symbol> by;
    // Deriving these anew for each pod would be most of its cost. The rows are of a query without a port.
    std::string owner;
    std::string stem;
    PerFamily<ovsdb::RowId> rows;
    std::map<kube::Key, std::set<std::uint16_t>> numbers_by_pod;
    PortNumbers port_numbers;

    ovsdb::RowId row(Family family, std::uint16_t number = 0) const;
  };
  using Queries = std::map<PeerQuery, Asked>;

  void count(const PeerQuery& query, Asked& asked, const kube::Key& key, std::set<std::uint16_t> numbers);

  std::vector<Family> families_;
  Queries asked_;
  std::map<Symbol, std::vector<Queries::iterator>> by_namespace_;
  std::set<PeerQuery> changed_;
};

}  // namespace ovenbird::network
