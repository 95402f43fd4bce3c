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

std::string entry_value(const Document& text, std::string_view name) {
  const std::string lines = text.text();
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
std::string new_system_id(const Pass& pass, const std::string& node) {
  const std::string hex = sha256_hex(
      fmt::format("{}/{}/{}", pass.resource().name_space(), pass.spec()["centralRef"]["name"].text(), node));
  return fmt::format("{}-{}-8{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3),
                     hex.substr(15, 3), hex.substr(18, 12));
}

bool is_selected(const Document& node, const Document& selector) {
  return node && selector && std::ranges::all_of(selector.fields(), [&](const auto& label) {
           return node["metadata"]["labels"][label.first].value() == label.second.value();
         });
}

// The other OVNChassis, by the nodes that they have.
std::map<std::string, std::string> claimed_nodes(Pass& pass) {
  std::map<std::string, std::string> claims;
  for (const Document& other : pass.cluster().all(kChassis)) {
    if (other.uid() == pass.resource().uid()) continue;
    for (const Document& node : other["status"]["nodes"].items())
      claims[node["name"].text()] = other.name_space() + "/" + other.name();
  }
  return claims;
}

// What is known of a node: each may be absent.
struct NodeFacts {
  Document node;
  Document entry;
  Document status;
};

class ChassisSelector {
 public:
  ChassisSelector(Pass& pass, const Settings& settings, const CentralLink& central)
      : pass_(pass), settings_(settings), central_(central) {}

  std::optional<ChassisNode> decide(const std::string& name, const NodeFacts& facts) {
    const Document spec = pass_.spec();
    const bool is_new = !facts.entry && !facts.status;
    ChassisNode node{.name = name,
                     .system_id = entry_value(facts.entry, "SYSTEM_ID"),
                     .applied_hash = facts.status["configHash"].text(),
                     .evacuated = facts.status["gatewayEvacuated"].flag(),
                     .leaving = !is_selected(facts.node, spec["nodeSelector"])};
    if (!is_uuid(node.system_id)) node.system_id = facts.status["systemID"].text();
    if (!is_uuid(node.system_id)) node.system_id = new_system_id(pass_, name);
    node.wants_gateway = !node.leaving && is_selected(facts.node, spec["gateway"]["nodeSelector"]);
    node.holds_gateway = node.wants_gateway || facts.status["gateway"].flag();
    if (node.wants_gateway) node.evacuated = false;
    if (node.leaving && has_left(node)) return std::nullopt;
    if (is_new && is_claimed(name)) return std::nullopt;

    const std::string mappings = join(spec["bridgeMappings"].items(), ",", [](const Document& mapping) {
      return mapping["physicalNetwork"].text() + ":" + mapping["bridge"].text();
    });
    node.entry = {{"SYSTEM_ID", node.system_id},
                  {"GATEWAY", node.wants_gateway ? "true" : "false"},
                  {"BRIDGE_MAPPINGS", mappings},
                  {"ENCAP_TYPE", spec["encapType"].text("geneve")},
                  {"LEAVING", node.leaving ? "true" : "false"}};
    if (!node.leaving && !add_host_facts(node, facts) && is_new) return std::nullopt;
    // Where pods are not replaced when their template changes, a Job has to carry a new address to them.
    const bool by_job = spec["updateStrategy"]["type"].text() == "OnDelete";
    node.wanted_hash =
        sha256_hex(entry_text(node.entry) + (by_job ? central_.controller_remote : "")).substr(0, 8);
    return node;
  }

  std::vector<std::string> errors;

 private:
  bool has_left(const ChassisNode& node) {
    const Document job = pass_.child(kJobs, node.job(pass_, "chassis-del"));
    return !node.holds_gateway && job.is("Complete") && !job.is_ending() &&
           job.annotation(kJobHash) == node.system_id;
  }

  bool is_claimed(const std::string& name) {
    if (!claims_) claims_ = claimed_nodes(pass_);
    const std::string* other = lookup(*claims_, name);
    if (other != nullptr) errors.push_back(fmt::format("{} is a chassis of the OVNChassis {}", name, *other));
    return other != nullptr;
  }

  // False if the node lacks something. One that is a chassis already keeps the address that it has.
  bool add_host_facts(ChassisNode& node, const NodeFacts& facts) {
    const bool shared = settings_.shared_switch || !facts.node.annotation(kPodNetworkChassis).empty();
    const std::string given = facts.node.annotation(kChassisEncapIp);
    std::optional<IpAddress> address = IpAddress::parse(trim(given));
    const bool is_fine = address || (given.empty() && !shared && !settings_.userspace);
    if (!is_fine) {
      errors.push_back(
          given.empty()
              ? fmt::format("{} needs the annotation {} with an address of its own for tunnels, because {}",
                            node.name, kChassisEncapIp,
                            shared ? "the pod network uses the node's" : "the datapath is in user space")
              : fmt::format("{} has {} for {}, which is not an address", node.name, quote(given),
                            kChassisEncapIp));
      address = IpAddress::parse(entry_value(facts.entry, "ENCAP_IP"));
    }
    if (shared) node.entry["SHARED_SWITCH"] = "true";
    if (address) node.entry["ENCAP_IP"] = address->str();
    return is_fine;
  }

  Pass& pass_;
  const Settings& settings_;
  const CentralLink& central_;
  std::optional<std::map<std::string, std::string>> claims_;
};

}  // namespace

std::string ChassisNode::job(const Pass& pass, std::string_view verb) const {
  return fmt::format("{}-{}", pass.name(verb), sha256_hex(name).substr(0, 8));
}

std::vector<ChassisNode> render_nodes(Pass& pass, const Settings& settings, const CentralLink& central) {
  pass.step("NodesReady", "NodeListError");
  std::map<std::string, NodeFacts> known;
  for (const Document& node : pass.cluster().all(kNodes)) {
    if (is_selected(node, pass.spec()["nodeSelector"])) known[node.name()].node = node;
  }
  const bool any_selected = !known.empty();
  pass.on_error("NodesError");
  for (const Document& node : pass.resource()["status"]["nodes"].items())
    known[node["name"].text()].status = node;
  for (const auto& [name, entry] : pass.child(kConfigMaps, pass.name("nodes"))["data"].fields()) {
    if (known.contains(name) || is_uuid(entry_value(entry, "SYSTEM_ID"))) known[name].entry = entry;
  }

  ChassisSelector selector(pass, settings, central);
  std::vector<ChassisNode> nodes;
  json::object content;
  json::object& entries = object_at(content, "data");
  for (const auto& [name, facts] : known) {
    std::optional<ChassisNode> node = selector.decide(name, facts);
    if (!node) continue;
    entries[name] = entry_text(node->entry);
    nodes.push_back(std::move(*node));
  }
  pass.apply(kConfigMaps, pass.name("chassis-scripts"), {}, ChassisPods::scripts());
  pass.apply(kConfigMaps, pass.name("nodes"), {}, std::move(content));
  store_nodes(pass, nodes);

  if (const std::size_t count = selector.errors.size(); count > 0) {
    pass.lacks("NodesError",
               selector.errors[0] + (count > 1 ? fmt::format("; and {} more nodes wait", count - 1) : ""));
  } else if (!any_selected) {
    pass.lacks("NoMatchingNodes",
               "No node has the labels " + json::serialize(pass.spec()["nodeSelector"].value()));
  } else {
    pass.holds("NodesRendered", fmt::format("{} has an entry for each node", pass.name("nodes")));
  }
  return nodes;
}

void store_nodes(Pass& pass, const std::vector<ChassisNode>& nodes) {
  json::array stored;
  for (const ChassisNode& node : nodes) {
    json::object entry{{"name", node.name}, {"systemID", node.system_id}};
    set_text(entry, "configHash", node.applied_hash);
    if (node.holds_gateway) entry["gateway"] = true;
    if (node.evacuated) entry["gatewayEvacuated"] = true;
    if (node.leaving) entry["leaving"] = true;
    if (node.entry.contains("SHARED_SWITCH")) entry["sharedSwitch"] = true;
    stored.push_back(std::move(entry));
  }
  pass.status()["nodes"] = std::move(stored);
}

}  // namespace ovenbird::operators::ovn
