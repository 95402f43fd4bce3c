#include "network/model/pod_scopes.hpp"

#include <unordered_set>

namespace ovenbird::network {
namespace {

std::set<PodScope> without_covered(const std::set<PodScope>& scopes) {
  std::set<PodScope> kept;
  for (const PodScope& scope : scopes) {
    const auto is_wider = [&](const PodScope& other) { return other != scope && scopes.contains(other); };
    if (!is_wider({}) && !is_wider({scope.name_space}) && !is_wider({{}, scope.labels})) kept.insert(scope);
  }
  return kept;
}

// Each watch that has a pod brings and keeps its own copy. Those that ask for different values of one label
// have no pod in common, and those that ask for no single value count as four.
bool overlap_too_much(const std::set<PodScope>& scopes) {
  constexpr int kMostCopies = 16;
  std::map<std::tuple<Symbol, Symbol, Symbol>, int> alike;
  std::map<Symbol, int> most_by_label;
  for (const PodScope& scope : scopes) {
    const auto& requirements = scope.labels.requirements;
    const auto exact = std::ranges::find_if(requirements, [](const kube::Selector::Requirement& each) {
      return each.test == kube::Selector::Requirement::Operator::in && each.values.size() == 1;
    });
    const auto [label, value] =
        exact != requirements.end() ? std::pair(exact->key, exact->values[0]) : std::pair<Symbol, Symbol>();
    const int count = alike[{scope.name_space, label, value}] += label.empty() ? 4 : 1;
    most_by_label[label] = std::max(most_by_label[label], count);
  }
  int copies = 0;
  for (const auto& [label, count] : most_by_label) copies += count;
  return copies > kMostCopies;
}

// No widening makes fewer of these. This finds that out quickly, as each pod that comes to a node may ask.
bool need_too_many_whole(const std::vector<const PodSelection*>& selections,
                         const std::map<kube::Key, Namespace>& namespaces) {
  std::unordered_set<const Namespace*> whole;
  for (const PodSelection* selection : selections) {
    if (!selection->name_space.empty() || !selection->pods.requirements.empty()) continue;
    for (const auto& [key, each] : namespaces) {
      if (selection->namespaces.matches(each.labels)) whole.insert(&each);
      if (whole.size() > kMaxPodScopes) return true;
    }
  }
  return false;
}

// Gives up once there are far too many, since selections and namespaces multiply.
template <class Widen>
std::optional<std::set<PodScope>> try_scopes(const std::vector<const PodSelection*>& selections,
                                             const std::map<kube::Key, Namespace>& namespaces, Widen widen) {
  std::set<PodScope> scopes;
  for (const PodSelection* selection : selections) {
    const kube::Selector labels = selection->pods.for_request();
    if (!selection->name_space.empty() || selection->namespaces.requirements.empty()) {
      scopes.insert(widen(PodScope{selection->name_space, labels}));
      continue;
    }
    for (const auto& [key, each] : namespaces) {
      if (selection->namespaces.matches(each.labels)) scopes.insert(widen(PodScope{key.name, labels}));
    }
    if (scopes.size() > 16 * kMaxPodScopes) return std::nullopt;
  }
  scopes = without_covered(scopes);
  if (scopes.size() > kMaxPodScopes || overlap_too_much(scopes)) return std::nullopt;
  return scopes;
}

}  // namespace

PodScopes scopes_for(const std::vector<const PodSelection*>& selections,
                     const std::map<kube::Key, Namespace>& namespaces) {
  if (need_too_many_whole(selections, namespaces)) return {{PodScope()}, true};
  const auto whole_namespace = [](const PodScope& scope) {
    return scope.name_space.empty() ? scope : PodScope{scope.name_space};
  };
  const auto labels_anywhere = [](const PodScope& scope) {
    return scope.labels.requirements.empty() ? scope : PodScope{{}, scope.labels};
  };
  auto scopes = try_scopes(selections, namespaces, [](PodScope scope) { return scope; });
  if (scopes) return {std::move(*scopes)};
  scopes = try_scopes(selections, namespaces, whole_namespace);
  if (!scopes) scopes = try_scopes(selections, namespaces, labels_anywhere);
  return {scopes.value_or(std::set{PodScope()}), true};
}

}  // namespace ovenbird::network
