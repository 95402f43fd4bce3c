#pragma once

#include <functional>

#include "operators/plan.hpp"
#include "operators/world.hpp"

namespace ovenbird::operators {

class Pass;

// What an operator says about one of its kinds.
struct Behaviour {
  const Resource* kind;
  // Ready is True when all of these are.
  std::vector<std::string> conditions;
  // Those whose steps nothing builds on, so that a write which is refused there holds no later step up.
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

// One look at a resource. It reads the World and does no I/O: all that it decides goes into a Plan.
class Pass {
 public:
  // An Error ends the pass and turns the current step's condition False.
  static Plan run(const Behaviour& behaviour, const Document& resource, World& world, Timestamp now);

  const Document& resource() const { return resource_; }
  Document spec() const { return resource_["spec"]; }
  Timestamp now() const { return now_; }
  // The resource's name, with a suffix if one is given.
  std::string name(std::string_view suffix = {}) const;
  json::object labels(std::string_view component = {}) const;
  json::object selector(std::string_view component) const;
  json::object owner_reference() const;

  World& world() { return world_; }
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

  // Wants a child with that content; labels and the owner are added. Returns the child if it is as wanted.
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
  Pass(const Behaviour& behaviour, const Document& resource, World& world, Timestamp now);
  void close_step();
  bool belongs_to_another(const Document& object) const;

  const Behaviour& behaviour_;
  Document resource_;
  World& world_;
  Timestamp now_;
  json::object status_;
  std::string error_reason_;
  Plan plan_;
};

}  // namespace ovenbird::operators
