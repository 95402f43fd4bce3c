#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <variant>

#include "base/containers.hpp"
#include "base/function_ref.hpp"
#include "kube/store.hpp"

// Incremental computation: stages read sources through Inputs, and a change reruns only its readers.
namespace ovenbird::network {

class Engine;
class Inputs;
class Stage;

// One thing that stages can depend on, with the stages and keys that read it in their last run.
struct Topic {
  std::set<std::pair<Stage*, kube::Key>> readers;
  std::function<void()> on_unread;

  void changed() const;
};

// Topics by key. Each exists, with its State, only while it has a reader.
template <class K, class State = std::monostate>
struct Topics {
  struct Entry : Topic {
    State state;
  };

  std::map<K, Entry> entries;
  std::function<void(const K&)> on_erase;

  // The second value is true for the first reader, which has to fill in the state.
  std::pair<State&, bool> read(Inputs& in, const K& key);
};

// A keyed input of stages. Its owner calls changed(), and need not know who reads it.
class Source {
 public:
  explicit Source(Engine& engine) : engine_(engine) {}
  Source(const Source&) = delete;
  virtual ~Source() = default;

  void changed(const kube::Key& key = {});
  // Asks for a run, although no key has changed.
  void wake() const;

 private:
  friend class Inputs;
  friend class Stage;
  // For Stage::for_each(). An empty namespace means all of them.
  virtual void visit_keys(const Symbol& /*name_space*/, FunctionRef<void(const kube::Key&)> /*visit*/) const {
  }

  Engine& engine_;
  // The usual reads are recorded once for a whole stage, so they cost no memory for each object.
  mutable std::set<Stage*> read_at_own_key_, read_in_own_namespace_, read_whole_;
  mutable Topics<kube::Key> read_at_other_key_;
};

// Records what one run reads. A default-constructed one records nothing, for callers outside the engine.
class Inputs {
 public:
  void read(const Source& source, const kube::Key& key);
  void read_namespace(const Source& source, const Symbol& name_space);
  void read_all(const Source& source);
  void read(Topic& topic);

 private:
  friend class Stage;
  Stage* stage_ = nullptr;
  const kube::Key* key_ = nullptr;
  std::set<Topic*> topics_;
};

// Stages run in this order, and within a phase in the order in which they were added.
enum class Phase {
  setup,      // Also runs before the local node is known.
  derive,     // Fills tables for later stages.
  translate,  // Puts out rows, annotations and Events.
};

enum class Scope { object, name_space };

// A function that runs for a key again whenever something that it read has changed.
class Stage {
 public:
  using Function = std::function<void(const kube::Key&, Inputs&)>;
  Stage(Scope scope, Function function) : scope_(scope), function_(std::move(function)) {}

  // It runs for each key of the source, and once more after a key is gone. With Scope::name_space, the key
  // has no name. A stage without any such source has one key, which is empty.
  Stage& for_each(const Source& source);

 private:
  friend class Engine;
  friend class Inputs;
  friend class Source;
  friend struct Topic;
  void schedule(const kube::Key& key);
  std::size_t run_pending();
  void run(const kube::Key& key);

  Scope scope_;
  Function function_;
  std::vector<const Source*> key_sources_;
  std::map<kube::Key, std::set<Topic*>> topics_read_;
  std::set<kube::Key> pending_;
  std::set<Symbol> pending_namespaces_;
  bool all_pending_ = true;
  bool has_run_ = false;
};

// A kind of object that a feature needs from the API server.
struct WatchSpec {
  std::string_view name;  // In metrics.
  const kube::Resource* resource;
  std::string label_selector;
  std::string field_selector;
  // For an optional CRD: while the kind is missing it counts as empty, and is asked for this often.
  std::optional<std::chrono::seconds> absence_interval;
  // Its objects restrict pods' traffic, so no pod may start while the watch lags.
  bool restricts_pods = false;
  kube::Sink* sink = nullptr;
  std::function<bool(Inputs&)> synced;
};

// A watch that is open only while some stage needs it.
struct DemandedWatch {
  WatchSpec spec;
  Symbol name_space;
  bool is_listed = false;
};

class Engine {
 public:
  // `wake` is called when a source changes outside run().
  explicit Engine(std::function<void()> wake) : wake_(std::move(wake)) {}

  Stage& add(Phase phase, Stage::Function function, Scope scope = Scope::object);
  // Until nothing is pending up to that phase. A stage runs only when no earlier one is pending.
  void run(Phase last);
  // How often a stage's function has been called.
  std::size_t runs() const { return runs_; }

  std::vector<WatchSpec> watches;
  // Whether every watch has delivered a whole list.
  bool synced(Inputs& in) const;

  std::set<std::shared_ptr<DemandedWatch>> demanded;
  // Rises when that set changes.
  std::uint64_t demand_revision = 0;
  bool has_listed_demands() const;

 private:
  friend class Source;
  std::multimap<Phase, Stage> stages_;
  std::function<void()> wake_;
  bool is_running_ = false;
  std::size_t runs_ = 0;
};

template <class K, class State>
std::pair<State&, bool> Topics<K, State>::read(Inputs& in, const K& key) {
  const auto [at, is_new] = entries.try_emplace(key);
  if (is_new) {
    at->second.on_unread = [this, at = at] {
      if (on_erase) on_erase(at->first);
      entries.erase(at);
    };
  }
  in.read(at->second);
  return {at->second.state, is_new};
}

}  // namespace ovenbird::network
