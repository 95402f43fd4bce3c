#pragma once

#include "network/api/view_reading.hpp"
#include "network/model/feature.hpp"
#include "network/policy/acl_rows.hpp"

namespace ovenbird::network {

inline constexpr kube::Resource kPortBlocks{"example.org/v1", "portblocks", "PortBlock"};
inline constexpr OwnerKind kPortBlockOwner{"PortBlock/"};

// The view: only the fields that the translator needs.
struct PortBlock {
  kube::Key key;
  std::uint16_t port = 0;

  static PortBlock read(JsonValue object, kube::Head& head) {
    PortBlock block;
    read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
      if (section == "spec" && field == "port") block.port = read_port_number(value);
    });
    return block;
  }
  bool operator==(const PortBlock&) const = default;
};

class PortBlocks : public Feature {
 public:
  PortBlocks(Model& model, ClusterPods& pods)
      : blocks_(model.engine, {.name = "portblocks",
                               .resource = &kPortBlocks,
                               .absence_interval = std::chrono::seconds(2),
                               .restricts_pods = true}) {
    const auto translate = [&](const kube::Key& key, Inputs& in, Outputs& out) {
      const PortBlock* block = blocks_.find(in, key);
      if (block == nullptr) return;
      const std::vector<SelectedPod> local = pods.local_in(in, key.name_space);
      AclRule rule{.tier = AclRule::Tier::node,
                   .direction = Direction::egress,
                   .ports = {.any = false, .ranges = {{Protocol::tcp, block->port, block->port}}},
                   .action = Action::drop,
                   .origin = {"portblock", key.str()}};
      for (const SelectedPod& pod : local) rule.subjects.push_back(&pod);
      if (!local.empty()) add_acls(model.config.plan, {&rule, 1}, out.rows);
    };
    model.northbound(kPortBlockOwner).for_each(blocks_).translate(translate);
  }

  void find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const override {
    for (const auto& [key, block] : blocks_.in_namespace(in, pod.key->name_space))
      found.push_back({.owner = kPortBlockOwner.name(key), .closures = {{Direction::egress}}});
  }

 private:
  Watched<PortBlock> blocks_;
};

}  // namespace ovenbird::network
