#pragma once

#include <functional>

#include "operators/kit/cluster_reader.hpp"
#include "operators/kit/plan.hpp"

namespace ovenbird::operators {

class Pass;

// How an operator reconciles one kind.
struct KindDefinition {
  const Resource* kind;
  // Ready is True when all of these are. The first also reports on the target cluster and the finalizers.
  std::vector<std::string> conditions;
  std::function<void(Pass&)> reconcile;

  // The kinds of its children, workloads first. A target has no garbage collector for them.
  std::vector<const Resource*> children;
  // One that every resource gets.
  std::string finalizer;
  // One that CobaltCore's operator adds, for work that this one does not do.
  std::string foreign_finalizer;
  // Runs on a resource that has a finalizer and is being deleted, unless its children are to be orphaned.
  std::function<void(Pass&)> finalize;

  // The blocks of the spec that may have a priorityClassName, with dots between the keys.
  std::vector<std::string> prioritised_blocks;
  // The end of the name of a PersistentVolumeClaim that outlives the resource.
  std::string lasting_claim;
};

// One reconcile of a resource. It reads the cache and does no I/O: its decisions go into a Plan.
class Pass {
 public:
  // An Error ends the pass and turns the current step's condition False. For a resource that is being
  // deleted, a target that is still missing at `abandon_at` is given up.
  static Plan run(const KindDefinition& definition, const Document& resource, ClusterReaders& clusters,
                  Timestamp now, Timestamp abandon_at);

  const Document& resource() const { return resource_; }
  const Owner& owner() const { return owner_; }
  Timestamp now() const { return now_; }
  // The resource's name, with a suffix if one is given.
  std::string name(std::string_view suffix = {}) const;
  const std::string& name_space() const { return owner_.name_space; }
  json::object labels(std::string_view component = {}) const;
  json::object selector(std::string_view component) const;

  // Resources of the four kinds are at home. Everything else is on the children's cluster.
  ClusterReaders& clusters() { return clusters_; }
  ClusterReader& home() { return clusters_.home(); }
  ClusterReader& cluster();
  Document child(const Resource& kind, const std::string& name);
  std::vector<Document> children(const Resource& kind, std::string_view component = {});
  // An object of this namespace that the spec names. Only that one is watched.
  Document referenced(const Resource& kind, const std::string& name);
  bool is_installed(const Resource& custom_kind);

  // Begins the step for a condition. `error_reason` is for an Error, and for a write that is refused.
  void step(std::string condition, std::string error_reason);
  // The same for a part that nothing else needs. The pass goes on after an Error or a refused write there.
  void optional_step(std::string condition, std::string error_reason, const std::function<void()>& work);
  void on_error(std::string reason) { error_reason_ = std::move(reason); }
  // The step's outcome. Each returns it, for callers that end the pass on it.
  bool holds(std::string reason, std::string message);
  bool lacks(std::string reason, std::string message);
  // As lacks(), for a service that is down. Ready names that before anything else.
  bool is_down(std::string reason, std::string message);
  void leave_out_of_ready() { plan_.steps.back().counts_for_ready = false; }

  // Plans a child with that content, plus labels and the owner. Returns the child if it already matches.
  Document apply(const Resource& kind, const std::string& name, std::string_view component,
                 json::object content);
  // The same for a child that stays when the resource is deleted.
  void apply_lasting(const Resource& kind, const std::string& name, std::string_view component,
                     json::object content);
  void remove(const Resource& kind, const std::string& name);
  // Applies some fields of a child under a second manager, so that they stay when apply() stops naming them.
  void share(const Resource& kind, const Document& object, json::object fields);
  // A merge patch for an object that a child made.
  void patch(const Resource& kind, const Document& object, json::object change);
  // Any other write. It is for the children's cluster unless it names one.
  void plan(Write write);

  // The status as it is stored, to be changed. Changes count once the step's writes are done. Call it once.
  template <class Status>
  Status& edit_status() {
    auto status = std::make_shared<Status>(Status::read(resource_["status"]));
    status_ = [status] { return status->json(); };
    return *status;
  }
  void inform(std::string reason, std::string message);
  void warn(std::string reason, std::string message);
  void again_at(Timestamp time);

 private:
  friend class Finalizers;

  Pass(const KindDefinition& definition, const Document& resource, ClusterReaders& clusters, Timestamp now);
  void close_step();
  void fail_step(const Error& error);
  Document apply_on(ClusterReader& cluster, Tie tie, const Resource& kind, const std::string& name,
                    std::string_view component, json::object content);

  const KindDefinition& definition_;
  Document resource_;
  Owner owner_;
  ClusterReaders& clusters_;
  ClusterReader* cluster_ = nullptr;
  Timestamp now_;
  std::function<json::object()> status_;
  std::string error_reason_;
  Plan plan_;
};

}  // namespace ovenbird::operators
