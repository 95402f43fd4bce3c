#pragma once

#include <functional>

#include "operators/cluster_reader.hpp"
#include "operators/plan.hpp"

namespace ovenbird::operators {

class Pass;

// How an operator reconciles one kind.
struct KindDefinition {
  const Resource* kind;
  // Ready is True when all of these are.
  std::vector<std::string> conditions;
  // Conditions that no later step depends on, so a refused write there does not end the pass.
  std::vector<std::string> independent;
  std::function<void(Pass&)> reconcile;
  // With a finalizer, `finalize` runs in place of `reconcile` on a resource that is being deleted. The
  // finalizer is released once its writes are done.
  std::string finalizer;
  std::function<void(Pass&)> finalize;

  // The kind in lower case, and the name of its field manager.
  std::string app_name() const;
  std::string manager() const { return app_name() + "-operator"; }
};

// One reconcile of a resource. It reads the cache and does no I/O: its decisions go into a Plan.
class Pass {
 public:
  // An Error ends the pass and turns the current step's condition False.
  static Plan run(const KindDefinition& definition, const Document& resource, ClusterReader& cluster,
                  Timestamp now);

  const Document& resource() const { return resource_; }
  Document spec() const { return resource_["spec"]; }
  Timestamp now() const { return now_; }
  // The resource's name, with a suffix if one is given.
  std::string name(std::string_view suffix = {}) const;
  json::object labels(std::string_view component = {}) const;
  json::object selector(std::string_view component) const;
  json::object owner_reference() const;

  ClusterReader& cluster() { return cluster_; }
  Document child(const Resource& kind, const std::string& name);
  std::vector<Document> children(const Resource& kind, std::string_view component = {});
  // An object of this namespace that the spec names. Only that one is watched.
  Document referenced(const Resource& kind, const std::string& name);
  bool is_installed(const Resource& custom_kind);

  // Begins the step for a condition. `error_reason` is for an Error, and for a write that is refused.
  void step(std::string condition, std::string error_reason);
  void on_error(std::string reason) { error_reason_ = std::move(reason); }
  // The step's outcome. Each returns it, for callers that end the pass on it.
  bool holds(std::string reason, std::string message);
  bool lacks(std::string reason, std::string message);
  void leave_out_of_ready() { plan_.steps.back().counts_for_ready = false; }

  // Plans a child with that content, plus labels and the owner. Returns the child if it already matches.
  Document apply(const Resource& kind, const std::string& name, std::string_view component,
                 json::object content);
  void remove(const Resource& kind, const std::string& name);
  // Applies some fields of a child under a second manager, so that they stay when apply() stops naming them.
  void share(const Resource& kind, const Document& object, json::object fields);
  // A merge patch for an object that a child made.
  void patch(const Resource& kind, const Document& object, json::object change);

  // Begins as the status that is there. Changes count once the step's writes are done.
  json::object& status() { return status_; }
  void inform(std::string reason, std::string message);
  void warn(std::string reason, std::string message);
  void again_at(Timestamp time);

 private:
  Pass(const KindDefinition& definition, const Document& resource, ClusterReader& cluster, Timestamp now);
  void close_step();
  bool belongs_to_another(const Document& object) const;

  const KindDefinition& definition_;
  Document resource_;
  ClusterReader& cluster_;
  Timestamp now_;
  json::object status_;
  std::string error_reason_;
  Plan plan_;
};

}  // namespace ovenbird::operators
