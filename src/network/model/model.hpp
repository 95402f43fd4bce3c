#pragma once

#include "host/conntrack.hpp"
#include "kube/write.hpp"
#include "network/api/annotations.hpp"
#include "network/engine/tables.hpp"
#include "network/model/attachment.hpp"
#include "network/model/host_needs.hpp"
#include "network/model/interface_tables.hpp"
#include "network/model/ovs_state.hpp"
#include "network/model/remote_pods.hpp"
#include "network/model/service_ranges.hpp"

namespace ovenbird::network {

// A kind of owner of rows. Row UUIDs derive from the owners' names, so a prefix must never change.
struct OwnerKind {
  std::string_view prefix;
  Scope scope = Scope::object;

  std::string name(const kube::Key& key) const {
    return std::string(prefix) + (scope == Scope::name_space ? key.name_space.str() : key.str());
  }
};

// The kinds that several features add to: another node, a local pod's port, any pod's place in address sets,
// a namespace's ACLs, and the ACLs that keep its pods closed while the database refuses other rows.
inline constexpr OwnerKind kNodeOwner{"Node/"};
inline constexpr OwnerKind kPodOwner{"Pod/"};
inline constexpr OwnerKind kSelectedOwner{"Selected/"};
inline constexpr OwnerKind kPoliciesOwner{"Policies/", Scope::name_space};
inline constexpr OwnerKind kRefusedOwner{"Refused/", Scope::name_space};
// A secondary network's switches and router, and a port on it.
inline constexpr OwnerKind kNetworkOwner{"Network/"};
inline constexpr OwnerKind kInterfaceOwner{"PodInterface/"};
// These have `pass` in OVN's first tier.
inline constexpr OwnerKind kFirewallOwner{"EgressFirewall/", Scope::name_space};
inline constexpr OwnerKind kUnknownPodsOwner{"unknown pods"};

// All that one owner wants. It replaces what the owner had before.
struct Outputs {
  ovsdb::Rows rows;
  HostNeeds host;  // Only for owners in the Northbound database.
};

// The owners of one kind in one database.
class Owners {
 public:
  using Translator = std::function<void(const kube::Key&, Inputs&, Outputs&)>;

  Owners& for_each(const Source& source) {
    stage_->for_each(source);
    return *this;
  }
  void translate(Translator translator) { translators_.push_back(std::move(translator)); }

 private:
  friend class Model;
  Stage* stage_ = nullptr;
  std::vector<Translator> translators_;
};

inline std::string ignored_message(std::string_view what) {
  return fmt::format("Ovenbird ignores {}; see docs/reference/ovn-kubernetes.md", what);
}

// The inputs that features share, and where their outputs go.
class Model {
 public:
  struct Sinks {
    // An input has changed, so there is something to compile.
    std::function<void()> on_dirty;
    std::function<void(ovsdb::Rows)> northbound, southbound, vswitch;
    // The annotations that the object lacks. None cancels a pending write.
    std::function<void(const kube::Reference&, const kube::Annotations&)> annotate;
    std::function<void(const kube::Reference&, std::string_view reason, std::string_view message)> warn;
    // Matching connections are stale once the rows so far are in force.
    std::function<void(const host::FlowPattern&)> flush_conntrack;
    kube::WriteSink write;
  };

  Model(NodeConfig node_config, host::Uplink first_uplink, Sinks output_sinks);

  const NodeConfig config;
  const Sinks sinks;
  Engine engine{sinks.on_dirty};

  // From the API server.
  Watched<Pod> pods;  // Of this node.
  Watched<Node> nodes;
  Watched<Namespace> namespaces;
  Watched<ServiceCidr> service_cidrs;
  RemotePods remote_pods{engine, namespaces};
  InterfaceTables interfaces{engine, config.name};

  // From the agent.
  Value<host::Uplink> uplink;
  Value<std::optional<OvsState>> ovs{engine};
  Stored<Sandbox, Attachment> sandboxes{engine};
  Value<std::set<std::string>> refused_owners{engine};

  // Derived.
  Value<std::optional<ServiceRanges>> service_ranges{engine};
  Stored<PodAllocation, Attachment> allocations{engine};
  HostConfig host;

  // For stages after Phase::setup, which run only once it is known.
  const LocalNode& node(Inputs& in) const { return *node_.get(in); }
  // Null while is_starting(). It outlasts the Node's deletion, so that running pods keep their network.
  const LocalNode* node() const { return is_starting_ ? nullptr : &*node_.peek(); }
  // Why node() is null.
  std::string waiting_for() const;
  kube::Key node_key() const { return {.name = config.name}; }

  AclLogging logging_of(Inputs& in, const Symbol& name_space) const {
    const Namespace* found = namespaces.find(in, {.name = name_space.str()});
    return found != nullptr ? found->logging : AclLogging();
  }

  // All nodes find the same problems in an object, and only the first ready one records the Event.
  bool is_reporter(Inputs& in) const { return reporter_.find(in, node_key()) != nullptr; }
  bool is_reporter() const;

  // Says in an Event, and on the Node for the policy's status, why this node does not enforce it as written.
  // That holds until the owner runs again and does not say so.
  void report_failure(Inputs& in, const kube::Reference& policy, std::string_view reason,
                      const std::string& message);
  PolicyFailures policy_failures(Inputs& in) const;

  // Names each object of the table that has settings of OVN-Kubernetes without effect, in an Event and in
  // ignored(). With `is_local`, no other node sees the objects.
  template <class View>
  void report_ignored(const Table<View>& table, const kube::Resource& kind, bool is_local = false) {
    const auto report = [=, this, &table, &kind](const kube::Key& key, Inputs& in) {
      const View* view = table.find(in, key);
      if (view == nullptr || view->ignored.empty()) {
        ignored_.erase({kind.kind, key});
        return;
      }
      ignored_[{kind.kind, key}] = view->ignored;
      if (is_local || is_reporter(in))
        sinks.warn(view->reference(), "Unsupported", ignored_message(view->ignored.str()));
    };
    engine.add(Phase::translate, report).for_each(table);
  }
  // By kind and key.
  const auto& ignored() const { return ignored_; }

  // Until every watch has synced, the Node has its subnets, and the other objects that the zone needs are
  // known. The outputs are incomplete so far.
  bool is_starting() const { return is_starting_; }
  // Its outputs are no changes: an earlier process has mostly written them already.
  bool is_first_translation() const { return is_first_translation_; }

  Owners& northbound(const OwnerKind& kind) { return owners(kind, sinks.northbound, Phase::translate); }
  Owners& southbound(const OwnerKind& kind) { return owners(kind, sinks.southbound, Phase::translate); }
  Owners& vswitch(const OwnerKind& kind, Phase phase) { return owners(kind, sinks.vswitch, phase); }

  // Runs the stages whose inputs have changed.
  void compile();

 private:
  using RowSink = std::function<void(ovsdb::Rows)>;
  Owners& owners(const OwnerKind& kind, const RowSink& sink, Phase phase);
  void derive_node(Inputs& in);

  Value<std::optional<LocalNode>> node_{engine};
  // A table and not a Value, so that a change reruns only the few owners that asked.
  Stored<bool> reporter_{engine};
  std::map<std::pair<const RowSink*, std::string_view>, Owners> owners_;
  // By Kind/namespace/name.
  Topics<std::string, std::string> failures_;
  Source failures_source_{engine};
  std::map<std::pair<std::string_view, kube::Key>, Symbol> ignored_;
  bool is_starting_ = true;
  bool is_first_translation_ = true;
};

}  // namespace ovenbird::network
