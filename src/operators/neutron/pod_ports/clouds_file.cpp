#include "operators/neutron/pod_ports/clouds_file.hpp"

#include <yaml-cpp/yaml.h>

#include <map>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::operators::neutron {
namespace {

constexpr std::size_t kLargestFile = std::size_t{256} * 1024;

// Null unless `map` is one, and has the key.
YAML::Node entry_of(const YAML::Node& map, const std::string& key) {
  return map.IsMap() && map[key] ? map[key] : YAML::Node();
}

YAML::Node clouds_in(const std::string& text, const char* file) {
  if (text.size() > kLargestFile) fail("{} is larger than 256 KiB", file);
  try {
    return entry_of(YAML::Load(text), "clouds");
  } catch (const YAML::Exception& error) {
    fail("{} is not valid YAML at line {}", file, error.mark.line + 1);
  }
}

// The settings of one cloud's `auth`.
class AuthSettings {
 public:
  void add(const YAML::Node& cloud) {
    if (const YAML::Node type = entry_of(cloud, "auth_type"); type.IsScalar())
      values_["auth_type"] = type.Scalar();
    const YAML::Node auth = entry_of(cloud, "auth");
    if (!auth.IsMap()) return;
    for (const auto& each : auth) {
      if (!each.first.IsScalar() || !each.second.IsScalar()) continue;
      std::string key = each.first.Scalar();
      std::ranges::replace(key, '-', '_');
      values_[key] = each.second.Scalar();
    }
  }

  json::object request() const {
    const std::string type = lower_case(first({"auth_type"}));
    if (type.ends_with("applicationcredential") ||
        (type.empty() && !first({"application_credential_secret"}).empty()))
      return {{"identity", by_application_credential()}};
    if (!type.empty() && type != "password" && type != "v3password")
      fail("its auth_type is neither password nor v3applicationcredential");
    json::object who = user();
    who["password"] = first({"password"});
    if (who["password"] == "") fail("it has no auth.password, which Horizon leaves out; add it");
    return {{"identity",
             {{"methods", json::array(1, "password")}, {"password", json::object{{"user", std::move(who)}}}}},
            {"scope", json::object{{"project", project()}}}};
  }

 private:
  std::string first(std::initializer_list<std::string> keys) const {
    for (const std::string& key : keys) {
      if (const std::string* value = lookup(values_, key); value != nullptr && !value->empty()) return *value;
    }
    return {};
  }

  json::object domain_of(const std::string& whose) const {
    for (const std::string& prefix :
         {whose + "_domain_", std::string("domain_"), std::string("default_domain_")}) {
      for (const char* key : {"id", "name"}) {
        if (const std::string value = first({prefix + key}); !value.empty()) return {{key, value}};
      }
    }
    return {{"id", "default"}};
  }

  json::object user() const {
    if (const std::string id = first({"user_id"}); !id.empty()) return {{"id", id}};
    if (first({"username", "user_name"}).empty()) fail("it has neither auth.username nor auth.user_id");
    return {{"name", first({"username", "user_name"})}, {"domain", domain_of("user")}};
  }

  json::object project() const {
    if (const std::string id = first({"project_id", "tenant_id"}); !id.empty()) return {{"id", id}};
    if (first({"project_name", "tenant_name"}).empty())
      fail("it has neither auth.project_name nor auth.project_id");
    return {{"name", first({"project_name", "tenant_name"})}, {"domain", domain_of("project")}};
  }

  json::object by_application_credential() const {
    json::object credential{{"secret", first({"application_credential_secret"})}};
    if (credential["secret"] == "") fail("it has no auth.application_credential_secret");
    if (const std::string id = first({"application_credential_id"}); !id.empty()) {
      credential["id"] = id;
    } else {
      credential["name"] = first({"application_credential_name"});
      if (credential["name"] == "") fail("it has no auth.application_credential_id");
      credential["user"] = user();
    }
    return {{"methods", json::array(1, "application_credential")},
            {"application_credential", std::move(credential)}};
  }

  std::map<std::string, std::string> values_;
};

}  // namespace

json::object read_clouds_file(const std::string& clouds, const std::string& secure, const std::string& name) {
  const YAML::Node all = clouds_in(clouds, "clouds.yaml");
  if (!all.IsMap() || all.size() == 0) fail("clouds.yaml has no cloud under the key clouds");
  if (name.empty() && all.size() > 1)
    fail("clouds.yaml has {} clouds; name one in credentialsSecretRef.cloud", all.size());
  const std::string chosen = name.empty() ? all.begin()->first.Scalar() : name;
  if (!entry_of(all, chosen).IsMap())
    fail("clouds.yaml has no settings for the cloud{}", name.empty() ? "" : " " + quote(name));
  AuthSettings settings;
  settings.add(entry_of(all, chosen));
  settings.add(entry_of(clouds_in(secure, "secure.yaml"), chosen));
  return settings.request();
}

}  // namespace ovenbird::operators::neutron
