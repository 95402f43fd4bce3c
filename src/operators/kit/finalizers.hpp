#pragma once

#include "operators/kit/pass.hpp"

namespace ovenbird::operators {

inline constexpr const char* kFinalizerError = "FinalizerError";

// The part of a pass that comes before a resource's first child, and after its last.
class Finalizers {
 public:
  explicit Finalizers(Pass& pass) : pass_(pass), definition_(pass.definition_) {}

  // Whether a resource has any that the operator has to remove.
  static bool are_on(const KindDefinition& definition, const Document& resource);

  // False if it has planned to add one, or throws TargetUnavailable.
  bool are_in_place();
  // Deletes what the garbage collector would not, and then lets the resource go. `abandon_at` is in the
  // future unless its target has been unavailable, or has refused, for the whole of the wait.
  void release(Timestamp abandon_at);

 private:
  void begin_step();
  void set(const std::vector<std::string>& finalizers);
  std::string anchor_name() const;
  Document anchor();
  bool was_anchored() const;
  void untie(const Document& claim);
  bool leaves_orphans();
  void delete_children(Timestamp abandon_at);

  Pass& pass_;
  const KindDefinition& definition_;
};

}  // namespace ovenbird::operators
