#include "network/api/egress_qos.hpp"

#include "network/api/egress_firewall.hpp"
#include "network/api/view_reading.hpp"

namespace ovenbird::network {
namespace {

EgressQos::Rule read_qos_rule(JsonValue object, std::size_t index) {
  if (index >= kMaxQosRules) fail("only {} rules are used", kMaxQosRules);
  EgressQos::Rule rule{index};
  object.fields([&](std::string_view field, JsonValue value) {
    if (field == "dscp") rule.dscp = value.integer();
    if (field == "dstCIDR") rule.destination = Subnet::from(trim(value.text())).network();
    if (field == "podSelector") rule.pods = kube::Selector::read(value);
  });
  if (rule.dscp < 0 || rule.dscp > 63) fail("the DSCP value {} is not from 0 to 63", rule.dscp);
  return rule;
}

}  // namespace

EgressQos EgressQos::read(JsonValue object, kube::Head& head) {
  EgressQos qos;
  std::size_t count = 0;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section != "spec" || field != "egress") return;
    value.elements([&](JsonValue item) {
      const std::size_t index = count++;
      try {
        qos.rules.push_back(read_qos_rule(item, index));
      } catch (const Error& error) {
        if (qos.problem.empty())
          qos.problem = fmt::format("egress[{}] marks nothing: {}", index, error.what());
      }
    });
  });
  if (head.key.name != kOnlyName) return {.uid = head.uid, .problem = kNotTheOnlyName};
  qos.uid = head.uid;
  return qos;
}

}  // namespace ovenbird::network
