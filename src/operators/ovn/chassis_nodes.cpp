#include "base/containers.hpp"
#include "base/digest.hpp"
#include "base/ip.hpp"
#include "base/text.hpp"
#include "operators/ovn/chassis.hpp"

namespace ovenbird::operators::ovn {
namespace {

using Entry = std::map<std::string, std::string>;

// No value needs quoting: the schema or this file has checked each.
std::string entry_text(const Entry& entry) {
  return join(entry, "", [](const auto& each) { return each.first + "=" + each.second + "\n"; });
}

std::string entry_value(std::string_view lines, std::string_view name) {
  for (std::string_view line : split(lines, '\n')) {
    if (!line.starts_with(fmt::format("{}=", name))) continue;
    line.remove_prefix(name.size() + 1);
    const bool quoted = line.size() > 1 && (line.front() == '"' || line.front() == '\'');
    return std::string(quoted ? line.substr(1, line.size() - 2) : line);
  }
  return {};
}

bool is_uuid(std::string_view text) {
  constexpr std::string_view kShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(text, kShape, [](char found, char wanted) {
    return wanted == '-' ? found == '-' : std::isxdigit(static_cast<unsigned char>(found)) != 0;
  });
}

// Derived and not random, so that a recreated OVNChassis reuses the Chassis row, which would otherwise keep
// the tunnel address.
std::string new_system_id(const Chassis& chassis, const std::string& node) {
  // Nodes of two clusters may have the same name.
  const std::string& target = chassis.pass.owner().target;
  const std::string hex =
      sha256_hex(fmt::format("{}/{}/{}{}", chassis.pass.name_space(), chassis.spec.central, node,
                             target.empty() ? "" : "@" + target));
  return fmt::format("{}-{}-8{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3),
                     hex.substr(15, 3), hex.substr(18, 12));
}

bool is_selected(const Document& node, const Labels& selector) {
  return node && std::ranges::includes(node["metadata"]["labels"].text_map(), selector);
}

// The other OVNChassis on this one's cluster, by the nodes that they have.
std::map<std::string, std::string> claimed_nodes(Pass& pass) {
  std::map<std::string, std::string> claims;
  for (const Document& other : pass.home()->all(kChassis)) {
    if (other.uid() == pass.owner().uid || Owner::of(kChassis, other).target != pass.owner().target) continue;
    for (const NodeStatus& node : ChassisStatus::read(other["status"]).nodes)
      claims[node.name] = other.name_space() + "/" + other.name();
  }
  return claims;
}

// What is known of a node: each may be absent.
struct NodeFacts {
  Document node;
  std::string entry;
  std::optional<NodeStatus> status;

  bool is_new() const { return entry.empty() && !status; }
};

class ChassisSelector {
 public:
  explicit ChassisSelector(const Chassis& chassis) : chassis_(chassis), pass_(chassis.pass) {}

  std::optional<ChassisNode> decide(const std::string& name, const NodeFacts& facts) {
    const ChassisSpec& spec = chassis_.spec;
    ChassisNode node{facts.status.value_or(NodeStatus{name})};
    if (const std::string id = entry_value(facts.entry, "SYSTEM_ID"); is_uuid(id)) node.system_id = id;
    if (!is_uuid(node.system_id)) node.system_id = new_system_id(chassis_, name);
    node.is_leaving = !is_selected(facts.node, spec.node_labels);
    node.wants_gateway =
        !node.is_leaving && spec.gateway_labels && is_selected(facts.node, *spec.gateway_labels);
    node.is_gateway = node.is_gateway || node.wants_gateway;
    node.is_evacuated = node.is_evacuated && !node.wants_gateway;
    if (node.is_leaving && has_left(node)) return std::nullopt;
    if (facts.is_new() && is_claimed(name)) return std::nullopt;

    node.entry = {{"SYSTEM_ID", node.system_id},
                  {"GATEWAY", node.wants_gateway ? "true" : "false"},
                  {"BRIDGE_MAPPINGS", spec.bridge_mappings},
                  {"ENCAP_TYPE", spec.encap_type},
                  {"LEAVING", node.is_leaving ? "true" : "false"}};
    if (!node.is_leaving && !add_host_facts(node, facts) && facts.is_new()) return std::nullopt;
    // Where pods are not replaced when their template changes, a Job has to carry a new address to them.
    const std::string by_job = spec.updates_on_delete ? chassis_.central.relay_or_southbound : "";
    node.wanted_hash = sha256_hex(entry_text(node.entry) + by_job).substr(0, 8);
    return node;
  }

  std::vector<std::string> errors;

 private:
  bool has_left(const ChassisNode& node) {
    const Document job = pass_.child(kJobs, node.job(pass_, "chassis-del"));
    return !node.is_gateway && job.is("Complete") && !job.is_ending() &&
           job.annotation(kJobHash) == node.system_id;
  }

  bool is_claimed(const std::string& name) {
    if (!claims_) claims_ = claimed_nodes(pass_);
    const std::string* other = lookup(*claims_, name);
    if (other != nullptr) errors.push_back(fmt::format("{} is a chassis of the OVNChassis {}", name, *other));
    return other != nullptr;
  }

  // A change cuts the node's guests off, so one that is a chassis already changes only when it is told to.
  bool shares_switch(const NodeFacts& facts) const {
    const std::string told = facts.node.annotation(kChassisSwitch);
    if (told == "shared" || told == "own") return told == "shared";
    if (!facts.is_new())
      return (facts.status && facts.status->shares_switch) ||
             entry_value(facts.entry, "SHARED_SWITCH") == "true";
    // The operator's own flag describes the cluster that it runs on.
    return (chassis_.settings.shared_switch && pass_.owner().target.empty()) ||
           !facts.node.annotation(kPodNetworkChassis).empty();
  }

  // What keeps a node from having that arrangement and that address, or nothing.
  std::string problem_of(const Document& node, bool shared) const {
    const std::string told = node.annotation(kChassisSwitch);
    const std::string address = node.annotation(kChassisEncapIp);
    if (!told.empty() && told != "shared" && told != "own")
      return fmt::format("{} has {} for {}, which must be shared or own", node.name(), quote(told),
                         kChassisSwitch);
    if (!address.empty() && !IpAddress::parse(trim(address)))
      return fmt::format("{} has {} for {}, which is not an address", node.name(), quote(address),
                         kChassisEncapIp);
    if (!address.empty() || (!shared && !chassis_.settings.userspace)) return {};
    return fmt::format("{} needs the annotation {} with an address of its own for tunnels, because {}",
                       node.name(), kChassisEncapIp,
                       shared ? "the pod network uses the node's" : "the datapath is in user space");
  }

  // False if the node lacks something. One that is a chassis already then keeps what it has.
  bool add_host_facts(ChassisNode& node, const NodeFacts& facts) {
    const std::string problem = problem_of(facts.node, shares_switch(facts));
    if (!problem.empty()) errors.push_back(problem);
    node.shares_switch =
        problem.empty() ? shares_switch(facts) : shares_switch({{}, facts.entry, facts.status});
    const auto address = IpAddress::parse(trim(problem.empty() ? facts.node.annotation(kChassisEncapIp)
                                                               : entry_value(facts.entry, "ENCAP_IP")));
    if (node.shares_switch) node.entry["SHARED_SWITCH"] = "true";
    if (address) node.entry["ENCAP_IP"] = address->str();
    return problem.empty();
  }

  const Chassis& chassis_;
  Pass& pass_;
  std::optional<std::map<std::string, std::string>> claims_;
};

}  // namespace

std::string ChassisNode::job(const Pass& pass, std::string_view verb) const {
  return fmt::format("{}-{}", pass.name(verb), sha256_hex(name).substr(0, 8));
}

std::vector<ChassisNode> render_nodes(Chassis& chassis) {
  Pass& pass = chassis.pass;
  pass.on_error("NodeListError");
  std::map<std::string, NodeFacts> known;
  for (const Document& node : pass.cluster()->all(kNodes)) {
    if (is_selected(node, chassis.spec.node_labels)) known[node.name()].node = node;
  }
  const bool any_selected = !known.empty();
  pass.on_error("NodesError");
  for (const NodeStatus& node : chassis.status.nodes) known[node.name].status = node;
  for (const auto& [name, entry] : pass.child(kConfigMaps, pass.name("nodes"))["data"].text_map()) {
    if (known.contains(name) || is_uuid(entry_value(entry, "SYSTEM_ID"))) known[name].entry = entry;
  }

  ChassisSelector selector(chassis);
  std::vector<ChassisNode> nodes;
  json::object content;
  json::object& entries = object_at(content, "data");
  for (const auto& [name, facts] : known) {
    std::optional<ChassisNode> node = selector.decide(name, facts);
    if (!node) continue;
    entries[name] = entry_text(node->entry);
    nodes.push_back(std::move(*node));
  }
  pass.apply(kConfigMaps, pass.name("nodes"), {}, std::move(content));

  if (const std::size_t count = selector.errors.size(); count > 0) {
    pass.lacks("NodesError",
               selector.errors[0] + (count > 1 ? fmt::format("; and {} more nodes wait", count - 1) : ""));
  } else if (!any_selected) {
    pass.lacks("NoMatchingNodes",
               "No node has the labels " + json::serialize(chassis.spec.placement.node_selector.value()));
  } else {
    pass.holds("NodesRendered", fmt::format("{} has an entry for each node", pass.name("nodes")));
  }
  return nodes;
}

}  // namespace ovenbird::operators::ovn
