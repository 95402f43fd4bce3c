#include "operators/neutron/config_maps.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::operators::neutron {
namespace {

constexpr const char* kConfigBase = "cobaltcore.c5c3.io/config-base";
constexpr std::size_t kOlderKept = 3;

std::map<std::string, std::string> logger_levels(const Document& logging) {
  std::map<std::string, std::string> levels;
  for (const auto& [name, level] : logging["perLoggerLevels"].fields()) {
    if (name.empty() || !is_made_of(name, "_.-")) fail("{} is not the name of a logger", quote(name));
    levels[name] = level.text();
  }
  return levels;
}

// For Python's logging.config, which oslo.log then leaves everything to.
std::string json_logging(const std::string& root_level, const std::map<std::string, std::string>& levels) {
  std::string keys = "root";
  std::string loggers;
  int number = 0;
  for (const auto& [name, level] : levels) {
    keys += fmt::format(",n{}", ++number);
    loggers += fmt::format("\n[logger_n{}]\nhandlers =\nlevel = {}\nqualname = {}\n", number, level, name);
  }
  return fmt::format(R"([loggers]
keys = {}

[handlers]
keys = stderr

[formatters]
keys = json

[handler_stderr]
args = (sys.stderr,)
class = StreamHandler
formatter = json

[formatter_json]
class = oslo_log.formatters.JSONFormatter

[logger_root]
handlers = stderr
level = {}
{})",
                     keys, root_level, loggers);
}

void add_logging(const Document& logging, Ini& ini, Files& files) {
  std::map<std::string, std::string> levels = logger_levels(logging);
  // To Python this name is the root logger, which would lose its handler to a second section.
  const auto root = levels.extract("root");
  std::string level = root ? root.mapped() : logging["level"].text("INFO");
  if (logging["debug"].flag()) level = "DEBUG";
  if (logging["format"].text() == "json") {
    files["logging.conf"] = json_logging(level, levels);
    ini.set("DEFAULT", {{"log_config_append", fmt::format("{}/logging.conf", kConfigFolder)}});
  } else if (level != "DEBUG" && level != "INFO") {
    levels[""] = level;  // The root logger, for which oslo.log has no option.
  }
  ini.set("DEFAULT", {{"use_stderr", "true"},
                      {"debug", level == "DEBUG" ? "true" : "false"},
                      {"default_log_levels",
                       join(levels, ",", [](const auto& each) { return each.first + "=" + each.second; })}});
}

void add_mounted(const Document& pod_spec, std::set<std::string>& names) {
  for (const Document& volume : pod_spec["volumes"].items()) names.insert(volume["configMap"]["name"].text());
}

std::set<std::string> mounted_config_maps(Pass& pass, const std::vector<const Resource*>& users) {
  std::set<std::string> names;
  for (const Document& pod : pass.children(kPods)) {
    const std::string phase = pod["status"]["phase"].text();
    if (phase != "Succeeded" && phase != "Failed") add_mounted(pod["spec"], names);
  }
  for (const Resource* kind : users) {
    for (const Document& user : pass.children(*kind)) {
      if (user.is("Complete") || user.is("Failed")) continue;
      add_mounted(user["spec"]["jobTemplate"].otherwise(user)["spec"]["template"]["spec"], names);
    }
  }
  return names;
}

}  // namespace

void add_common_options(const Document& spec, Ini& ini, Files& files) {
  ini.set("DEFAULT", {{"state_path", kStateFolder}});
  add_logging(spec["logging"], ini, files);
  ini.set("oslo_concurrency", {{"lock_path", fmt::format("{}/lock", kStateFolder)}});
  ini.set("oslo_messaging_notifications", {{"driver", "noop"}});
  if (!spec["messaging"]) return;
  ini.reserve("DEFAULT", {"transport_url"});
  ini.set("oslo_messaging_rabbit", {{"rabbit_quorum_queue", "true"},
                                    {"rabbit_transient_quorum_queue", "true"},
                                    {"use_queue_manager", "true"}});
  if (spec["messaging"]["tls"])
    ini.set("oslo_messaging_rabbit",
            {{"ssl", "true"}, {"ssl_ca_file", fmt::format("{}/ca.crt", kBrokerCaFolder)}});
}

void add_ovn_connection(Ini& ini, std::string_view database, const std::string& remotes) {
  const auto add = [&](const char* name, const std::string& value) {
    const std::string key = fmt::format("ovn_{}_{}", database, name);
    ini.set("ovn", {{key, value}});
    ini.reserve("ovn", {key});
  };
  add("connection", remotes);
  add("private_key", fmt::format("{}/tls.key", kOvnTlsFolder));
  add("certificate", fmt::format("{}/tls.crt", kOvnTlsFolder));
  add("ca_cert", fmt::format("{}/ca.crt", kOvnTlsFolder));
}

void report_overrides(Pass& pass, const std::vector<std::string>& replaced) {
  pass.step("ExtraConfigHealthy", {});
  pass.leave_out_of_ready();
  if (replaced.empty()) {
    pass.holds("NoOwnedKeysOverridden", "extraConfig replaces no option that the operator sets");
    return;
  }
  const std::string message = "extraConfig replaces options that the operator sets: " + join(replaced, ", ");
  pass.lacks("OwnedKeysOverridden", message);
  if (pass.resource().condition("ExtraConfigHealthy")["message"].text() != message)
    pass.warn("ExtraConfigOwnedKeyOverride", message);
}

std::string store_config(Pass& pass, const Files& files, const std::vector<const Resource*>& users) {
  std::string digested;
  json::object content{{"immutable", true}};
  for (const auto& [name, text] : files) {
    digested += fmt::format("{}:{}={}:{}\n", name.size(), name, text.size(), text);
    object_at(content, "data")[name] = text;
  }
  // A label's value has 63 characters at most, and the resource's name may take them all.
  const std::string base = pass.name("config").size() <= 63 ? pass.name("config") : pass.name();
  object_at(object_at(content, "metadata"), "labels")[kConfigBase] = base;
  std::string current = pass.name("config-" + sha256_hex(digested).substr(0, 8));
  pass.apply(kConfigMaps, current, {}, std::move(content));

  std::vector<Document> older = pass.children(kConfigMaps);
  std::erase_if(
      older, [&](const Document& each) { return each.label(kConfigBase) != base || each.name() == current; });
  if (older.size() <= kOlderKept) return current;
  std::ranges::sort(older, std::greater(), [](const Document& each) {
    return std::pair(each["metadata"]["creationTimestamp"].text(),
                     parse_integer(each["metadata"]["resourceVersion"].text(), 0, INT64_MAX));
  });
  const std::set<std::string> mounted = mounted_config_maps(pass, users);
  for (std::size_t at = kOlderKept; at < older.size(); ++at) {
    if (!mounted.contains(older[at].name())) pass.remove(kConfigMaps, older[at].name());
  }
  return current;
}

}  // namespace ovenbird::operators::neutron
