#include "preview/validation.hpp"

namespace ovenbird::preview {
namespace {

Document resolved(const Document& schema, const Document& schemas) {
  const std::vector<Document> all_of = schema["allOf"].items();
  const std::string reference = (all_of.size() == 1 ? all_of.front() : schema)["$ref"].text();
  return reference.empty() ? schema : schemas[reference.substr(reference.rfind('/') + 1)];
}

void check_type(const json::value& value, const Document& schema, const std::string& path) {
  const std::string type = schema["type"].text();
  if (type == "string" && !value.is_string())
    fail("{} has to be text{}", path, value.is_structured() ? "" : "; put it in quotes");
  if (type == "integer" && !value.is_int64()) fail("{} has to be a whole number", path);
  if (type == "array" && !value.is_array()) fail("{} has to be a list", path);
  if (type == "object" && !value.is_object()) fail("{} has to be a mapping", path);
  const std::vector<std::string> choices = schema["enum"].texts();
  if (value.is_string() && !choices.empty() && !contains(choices, as_text(value)))
    fail("{} is {}, and has to be one of {}", path, quote(as_text(value)), join(choices, ", "));
  const bool is_measured = value.is_int64() || value.is_structured();
  const std::int64_t size = value.is_int64()    ? value.get_int64()
                            : value.is_array()  ? std::ssize(value.get_array())
                            : value.is_object() ? std::ssize(value.get_object())
                                                : 0;
  const char* unit = value.is_int64() ? "imum" : value.is_array() ? "Items" : "Properties";
  const std::int64_t least = schema[fmt::format("min{}", unit)].number(INT64_MIN);
  const std::int64_t most = schema[fmt::format("max{}", unit)].number(INT64_MAX);
  if (is_measured && (size < least || size > most)) {
    fail("{} {} {}{}, and the {} is {}", path, value.is_int64() ? "is" : "has", size,
         value.is_int64() ? "" : " entries", size < least ? "least" : "most", size < least ? least : most);
  }
}

[[noreturn]] void refuse_field(const Document& properties, std::string_view name, const std::string& path) {
  for (const auto& [known, schema] : properties.fields()) {
    if (inspect::edit_distance(lower_case(known), lower_case(name.substr(0, 64))) <= 2)
      fail("{} has no field {}; did you mean {}?", path, quote(name), known);
  }
  fail("{} has no field {}, only {}", path, quote(name),
       join(properties.fields(), ", ", [](const auto& each) { return each.first; }));
}

void conform_fields(json::object& object, const Document& schema, const Document& schemas,
                    const std::string& path) {
  const Document properties = schema["properties"];
  json::object kept;
  for (auto& field : object) {
    const Document own = properties[field.key()].otherwise(schema["additionalProperties"]);
    if (!own && properties && !schema["x-kubernetes-preserve-unknown-fields"].flag())
      refuse_field(properties, field.key(), path);
    if (field.value().is_null() && !own["default"]) continue;
    conform(field.value(), own, schemas, fmt::format("{}.{}", path, std::string_view(field.key())));
    kept[field.key()] = std::move(field.value());
  }
  for (const auto& [name, own] : properties.fields()) {
    if (own["default"]) kept.emplace(name, own["default"].value());
  }
  for (const std::string& name : schema["required"].texts()) {
    if (!kept.contains(name)) fail("{} lacks {}", path, name);
  }
  object = std::move(kept);
}

void check_block(const Document& block, const std::string& path) {
  const auto range = Subnet::parse(block["cidr"].text());
  if (!range)
    fail("{}.cidr is {}, which is no range such as 192.0.2.0/24", path, quote(block["cidr"].text()));
  for (const std::string& text : block["except"].texts()) {
    const auto hole = Subnet::parse(text);
    if (!hole || !range->contains(*hole) || hole->length == range->length)
      fail("{}.except has {}, which is not a part of {}", path, quote(text), *range);
  }
}

void check_port(const Document& port, const std::string& path) {
  const Document first = port["port"];
  const std::string name = first.text();
  const bool is_name = first.value().is_string();
  if (is_name && (!is_made_of(name, "-") || name.size() > 15 || std::ranges::none_of(name, ::islower)))
    fail("{}.port is {}, which is no port's name; write a number without quotes", path, quote(name));
  if (first && !is_name && (first.number() < 1 || first.number() > 65535))
    fail("{}.port is not from 1 to 65535", path);
  const std::int64_t last = port["endPort"].number();
  if (port["endPort"] && (!first || is_name || last < first.number() || last > 65535))
    fail("{}.endPort has to be from the number in port to 65535", path);
}

void check_rule(const Document& rule, const char* side, const std::string& path) {
  for (int at = 0; const Document& peer : rule[side].items()) {
    const std::string place = fmt::format("{}.{}[{}]", path, side, at++);
    if (static_cast<bool>(peer["ipBlock"]) == (peer["podSelector"] || peer["namespaceSelector"]))
      fail("{} has to have either an ipBlock or selectors; write {{}} for a selector of everything", place);
    if (peer["ipBlock"]) check_block(peer["ipBlock"], place + ".ipBlock");
  }
  for (int at = 0; const Document& port : rule["ports"].items())
    check_port(port, fmt::format("{}.ports[{}]", path, at++));
}

}  // namespace

void conform(json::value& value, const Document& schema, const Document& schemas, const std::string& path) {
  if (value.is_null()) value = schema["default"].value();
  const Document own = resolved(schema, schemas);
  check_type(value, own, path);
  if (value.is_object()) conform_fields(value.get_object(), own, schemas, path);
  if (!value.is_array()) return;
  for (int at = 0; json::value & item : value.get_array())
    conform(item, own["items"], schemas, fmt::format("{}[{}]", path, at++));
}

void check_network_policy(const Document& spec) {
  for (const auto& [direction, side] : {std::pair("ingress", "from"), std::pair("egress", "to")}) {
    for (int at = 0; const Document& rule : spec[direction].items())
      check_rule(rule, side, fmt::format("spec.{}[{}]", direction, at++));
  }
}

void Schemas::conform_spec(const kube::Resource& kind, json::object& object) {
  const auto [found, is_new] = by_version_.try_emplace(kind.api_version);
  if (is_new) {
    const std::string path = fmt::format("/openapi/v3/apis/{}", kind.api_version);
    found->second =
        Document(inspect::finish(session_.loop(), session_.client().find(path)))["components"]["schemas"];
  }
  for (const auto& [name, schema] : found->second.fields()) {
    if (!name.ends_with(fmt::format(".{}", kind.kind))) continue;
    for (const auto& field : object) {
      if (!schema["properties"][field.key()] && field.key() != "status")
        refuse_field(schema["properties"], field.key(), "it");
    }
    return conform(object["spec"], schema["properties"]["spec"], found->second, "spec");
  }
  fail("the cluster has no such kind; install its CustomResourceDefinition first");
}

}  // namespace ovenbird::preview
