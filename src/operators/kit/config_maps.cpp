#include "operators/kit/config_maps.hpp"

#include "base/containers.hpp"
#include "base/digest.hpp"
#include "base/text.hpp"
#include "operators/kit/objects.hpp"

namespace ovenbird::operators {
namespace {

constexpr const char* kConfigBase = "cobaltcore.c5c3.io/config-base";
constexpr std::size_t kOlderKept = 3;

std::vector<std::string> mounted_config_maps(Pass& pass, std::vector<const Resource*> users) {
  std::vector<std::string> names;
  users.push_back(&kPods);
  for (const Resource* kind : users) {
    for (const Document& user : pass.children(*kind)) {
      if (!has_ended(user)) append(names, config_maps_of(user));
    }
  }
  return names;
}

}  // namespace

std::string store_files(Pass& pass, std::string_view suffix, const Files& files,
                        const std::vector<const Resource*>& users) {
  std::string digested;
  json::object content{{"immutable", true}};
  for (const auto& [name, text] : files) {
    digested += fmt::format("{}:{}={}:{}\n", name.size(), name, text.size(), text);
    object_at(content, "data")[name] = text;
  }
  // A label's value has 63 characters at most, and the resource's name may take them all.
  const std::string base = pass.name(suffix).size() <= 63 ? pass.name(suffix) : pass.name();
  object_at(object_at(content, "metadata"), "labels")[kConfigBase] = base;
  std::string current = fmt::format("{}-{}", pass.name(suffix), sha256_hex(digested).substr(0, 8));
  pass.apply(kConfigMaps, current, {}, std::move(content));

  std::vector<Document> older = pass.children(kConfigMaps);
  std::erase_if(
      older, [&](const Document& each) { return each.label(kConfigBase) != base || each.name() == current; });
  if (older.size() <= kOlderKept) return current;
  std::ranges::sort(older, std::greater(), [](const Document& each) {
    return std::pair(each.created_at(), parse_integer(each.resource_version(), 0, INT64_MAX));
  });
  const std::vector<std::string> mounted = mounted_config_maps(pass, users);
  for (std::size_t at = kOlderKept; at < older.size(); ++at) {
    if (!contains(mounted, older[at].name())) pass.remove(kConfigMaps, older[at].name());
  }
  return current;
}

void store_secret(Pass& pass, const std::string& name, const Files& files) {
  json::object content;
  for (const auto& [key, value] : files) object_at(content, "data")[key] = base64_encode(value);
  pass.apply(kSecrets, name, {}, std::move(content));
}

}  // namespace ovenbird::operators
