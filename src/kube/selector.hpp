#pragma once

#include <string>
#include <vector>

#include "base/json_reader.hpp"
#include "base/symbol.hpp"

namespace ovenbird::kube {

// Sorted by key, which find_label() relies on for long lists.
using Labels = std::vector<std::pair<Symbol, Symbol>>;

Labels read_labels(JsonValue object);
// The label's value, or null.
const Symbol* find_label(const Labels& labels, const Symbol& key);

// A LabelSelector. One without requirements matches everything.
struct Selector {
  struct Requirement {
    enum class Operator { in, not_in, exists, does_not_exist };

    Symbol key;
    Operator test = Operator::in;
    std::vector<Symbol> values;

    auto operator<=>(const Requirement&) const = default;
  };

  // Sorted, so that two spellings of a selector are equal.
  std::vector<Requirement> requirements;

  // An operator that is not known matches nothing.
  static Selector read(JsonValue object);

  bool matches(const Labels& labels) const;
  // Without the requirements that the API server would refuse in a request, so it may match more.
  Selector for_request() const;
  // As kubectl's --selector would take it.
  std::string str() const;
  auto operator<=>(const Selector&) const = default;
};

}  // namespace ovenbird::kube
