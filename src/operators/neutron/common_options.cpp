#include "operators/neutron/common_options.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::operators::neutron {
namespace {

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

void add_logging(const LoggingSpec& logging, Ini& ini, Files& files) {
  std::map<std::string, std::string> levels = logging.logger_levels;
  for (const auto& [name, level] : levels) {
    if (name.empty() || !is_made_of(name, "_.-")) fail("{} is not the name of a logger", quote(name));
  }
  // To Python this name is the root logger, which would lose its handler to a second section.
  const auto root = levels.extract("root");
  std::string level = root ? root.mapped() : logging.level;
  if (logging.is_debug) level = "DEBUG";
  if (logging.is_json) {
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

}  // namespace

void add_common_options(const CommonSpec& spec, Ini& ini, Files& files) {
  ini.set("DEFAULT", {{"state_path", kStateFolder}});
  add_logging(spec.logging, ini, files);
  ini.set("oslo_concurrency", {{"lock_path", fmt::format("{}/lock", kStateFolder)}});
  ini.set("oslo_messaging_notifications", {{"driver", "noop"}});
  if (!spec.messaging) return;
  ini.reserve("DEFAULT", {"transport_url"});
  ini.set("oslo_messaging_rabbit", {{"rabbit_quorum_queue", "true"},
                                    {"rabbit_transient_quorum_queue", "true"},
                                    {"use_queue_manager", "true"}});
  if (spec.messaging->authority)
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
  if (pass.resource().message_of("ExtraConfigHealthy") != message)
    pass.warn("ExtraConfigOwnedKeyOverride", message);
}

}  // namespace ovenbird::operators::neutron
