#include <openssl/pem.h>
#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <set>

#include "base/containers.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "kube/config.hpp"

namespace ovenbird::kube {
namespace {

namespace fs = std::filesystem;

// A cluster, user or context, and the file that its relative paths start from.
class Entry {
 public:
  Entry(const YAML::Node& fields, std::string label, std::string file)
      : fields_(fields), label_(std::move(label)), file_(std::move(file)) {
    if (!fields_.IsMap() && !fields_.IsNull()) refuse("must be a mapping");
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    fail("kubeconfig {}: {} {}", file_, label_, cause);
  }

  bool has(const char* key) const { return fields_.IsMap() && fields_[key] && !fields_[key].IsNull(); }

  Entry child(const char* key) const { return child(has(key) ? fields_[key] : YAML::Node(), key); }
  Entry child(const YAML::Node& node, std::string_view name) const {
    return {node, fmt::format("{}, {},", label_, name), file_};
  }

  std::string text(const char* key) const {
    if (!has(key)) return {};
    if (!fields_[key].IsScalar()) refuse(fmt::format("has a {} that is not a string", key));
    return fields_[key].Scalar();
  }

  bool flag(const char* key) const {
    bool value = false;
    if (has(key) && !YAML::convert<bool>::decode(fields_[key], value)) {
      refuse(fmt::format("has a {} that is neither true nor false", key));
    }
    return value;
  }

  std::vector<YAML::Node> list(const char* key) const {
    if (!has(key)) return {};
    const YAML::Node items = fields_[key];
    if (!items.IsSequence()) refuse(fmt::format("has a {} that is not a list", key));
    return {items.begin(), items.end()};
  }

  std::vector<std::string> texts(const char* key) const {
    return transformed(list(key), [&](const YAML::Node& item) {
      if (!item.IsScalar()) refuse(fmt::format("has an item of {} that is not a string", key));
      return item.Scalar();
    });
  }

  std::string resolve(const std::string& path) const {
    return path.empty() ? path : (fs::absolute(file_).parent_path() / path).string();
  }

  // The path under `key`, which must be readable.
  std::string file(const char* key) const {
    const std::string given = text(key);
    // PEM, PEM in base64, and a JWT. The message for a missing file would put them in the log.
    for (const char* start : {"-----", "LS0tLS1", "eyJ"}) {
      if (given.starts_with(start))
        refuse(fmt::format("has a {} that is a file's content, not its path", key));
    }
    std::string path = resolve(given);
    try {
      if (!path.empty()) read_file(path);
    } catch (const Error& error) {
      refuse(fmt::format("has a bad {}: {}", key, error.what()));
    }
    return path;
  }

  // From `key`-data, or else from the file under `key`.
  Pem pem(const char* key) const {
    const std::string data_key = fmt::format("{}-data", key);
    Pem pem;
    if (const std::string encoded = text(data_key.c_str()); !encoded.empty()) {
      const auto decoded = base64_decode(encoded);
      if (!decoded) refuse(fmt::format("has a {} that is not base64", data_key));
      pem.data = *decoded;
    } else {
      pem.path = file(key);
    }
    if (!pem.empty() && !is_pem(pem.path.empty() ? pem.data : read_file(pem.path))) {
      refuse(fmt::format("has a {} that is not in PEM form", key));
    }
    return pem;
  }

 private:
  static bool is_pem(const std::string& text) {
    const std::unique_ptr<BIO, decltype(&BIO_free)> input(
        BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
    char* name = nullptr;
    char* header = nullptr;
    unsigned char* data = nullptr;
    long length = 0;
    const bool found = PEM_read_bio(input.get(), &name, &header, &data, &length) == 1;
    OPENSSL_free(name);
    OPENSSL_free(header);
    OPENSSL_clear_free(data, length);
    return found;
  }

  YAML::Node fields_;
  std::string label_;
  std::string file_;
};

// Several files merged as kubectl does it: the first to define a name, or the current context, wins.
class Merged {
 public:
  explicit Merged(const std::vector<std::string>& files) : origin_(join(files, ":")) {
    for (const std::string& file : files) add(read(file), file);
  }
  Merged(const std::string& text, const std::string& origin) : origin_(origin) { add(text, origin); }

  void refuse_files_and_programs() const {
    for (const auto& [kind, named] : entries_) {
      for (const auto& [name, entry] : named) {
        for (const char* key : {"exec", "auth-provider", "tokenFile", "client-certificate", "client-key",
                                "certificate-authority"}) {
          if (entry.has(key))
            entry.refuse(fmt::format("has {}; only inline tokens, certificates and keys are allowed", key));
        }
      }
    }
  }

  const Entry* find(const std::string& kind, const std::string& name) const {
    const auto* named = lookup(entries_, kind);
    return named != nullptr ? lookup(*named, name) : nullptr;
  }

  const Entry& get(const std::string& kind, const std::string& name) const {
    if (const Entry* entry = find(kind, name)) return *entry;
    fail("kubeconfig {} has no {} named {}{}", origin_, kind, quote(name), choices(kind));
  }

  const Entry& context(const std::string& chosen) const {
    if (entries_.empty()) fail("kubeconfig {} is empty: it has no cluster, user or context", origin_);
    if (chosen.empty() && current_context_.empty()) {
      fail("kubeconfig {} sets no current-context; choose one with --context{}", origin_, choices("context"));
    }
    return get("context", chosen.empty() ? current_context_ : chosen);
  }

 private:
  std::string choices(const std::string& kind) const {
    const auto* named = lookup(entries_, kind);
    if (named == nullptr) return "";
    return " (it has " + join(*named, ", ", [](const auto& entry) { return quote(entry.first); }) + ")";
  }

  // Names characters that pasting leaves behind, which the YAML parser's error does not.
  static std::string stray_text(std::string_view text) {
    for (const auto& [stray, name] : {std::pair{"\n\t", "a line indented with a tab"},
                                      {"\xc2\xa0", "a no-break space"},
                                      {"```", "a Markdown code fence"}}) {
      if (text.contains(stray)) return fmt::format(" (the file has {})", name);
    }
    return {};
  }

  static std::string read(const std::string& file) {
    try {
      return read_file(file);
    } catch (const Error& error) {
      fail("kubeconfig: {}", error.what());
    }
  }

  static YAML::Node parse(const std::string& text, const std::string& file) {
    try {
      return YAML::Load(text);
    } catch (const YAML::Exception& error) {
      // The parser quotes the input after a colon, and the input holds secrets.
      fail("kubeconfig {} is not valid YAML: line {}: {}{}", file, error.mark.line + 1,
           error.msg.substr(0, error.msg.find(':')), stray_text(text));
    }
  }

  void add(const std::string& text, const std::string& file) {
    const Entry top(parse(text, file), "the file", file);
    if (current_context_.empty()) current_context_ = top.text("current-context");
    for (const std::string kind : {"cluster", "user", "context"}) {
      const std::string plural = kind + "s";
      std::set<std::string> names;
      for (const YAML::Node& node : top.list(plural.c_str())) {
        const Entry item(node, "an item of " + plural, file);
        const std::string name = item.text("name");
        if (!names.insert(name).second) top.refuse(fmt::format("has two {} named {}", plural, quote(name)));
        const YAML::Node fields = item.has(kind.c_str()) ? node[kind] : YAML::Node();
        entries_[kind].try_emplace(name, fields, kind + " " + quote(name), file);
      }
    }
  }

  std::string origin_;
  std::string current_context_;
  std::map<std::string, std::map<std::string, Entry>> entries_;
};

ExecPlugin read_exec(const Entry& exec) {
  const std::string command = exec.text("command");
  if (command.empty()) exec.refuse("has no command");
  if (exec.text("interactiveMode") == "Always")
    exec.refuse("needs a terminal, which Ovenbird cannot give it");
  ExecPlugin plugin{.arguments = {command.contains('/') ? exec.resolve(command) : command},
                    .api_version = exec.text("apiVersion"),
                    .install_hint = exec.text("installHint"),
                    .wants_cluster_info = exec.flag("provideClusterInfo")};
  if (plugin.api_version.empty()) exec.refuse("has no apiVersion");
  append(plugin.arguments, exec.texts("args"));
  for (const YAML::Node& node : exec.list("env")) {
    const Entry variable = exec.child(node, "env");
    plugin.environment[variable.text("name")] = variable.text("value");
  }
  return plugin;
}

User read_user(const Entry& entry) {
  if (entry.has("auth-provider"))
    entry.refuse("uses auth-provider, which is not supported; use an exec plugin");
  User user{.token = std::string(trim(entry.text("token"))),
            .token_file = entry.file("tokenFile"),
            .certificate = entry.pem("client-certificate"),
            .key = entry.pem("client-key")};
  if (user.token.find_first_of("\r\n") != std::string::npos)
    entry.refuse("has a token with a line break in it");
  if (user.certificate.empty() != user.key.empty()) {
    entry.refuse("needs both a client-certificate and a client-key");
  }
  if (entry.has("exec")) user.exec = read_exec(entry.child("exec"));
  if (entry.has("password") && user.token.empty() && user.token_file.empty() && user.key.empty() &&
      !user.exec) {
    entry.refuse("has only a password, which Kubernetes does not accept; use a token or a certificate");
  }

  const auto impersonate = [&](std::string_view what, const std::string& value) {
    if (value.find_first_of("\r\n") != std::string::npos)
      entry.refuse("impersonates a name with a line break");
    if (!value.empty()) user.impersonation_headers.push_back(fmt::format("Impersonate-{}: {}", what, value));
  };
  impersonate("User", entry.text("as"));
  impersonate("Uid", entry.text("as-uid"));
  for (const std::string& group : entry.texts("as-groups")) impersonate("Group", group);
  return user;
}

Config from_kubeconfig(const Merged& merged, const ConfigSource& source) {
  const Entry& context = merged.context(source.context);
  const Entry& cluster = merged.get("cluster", context.text("cluster"));
  Config config{.server = {.url = cluster.text("server"),
                           .authority = cluster.pem("certificate-authority"),
                           .tls_name = cluster.text("tls-server-name"),
                           .proxy = cluster.text("proxy-url"),
                           .skip_verification = cluster.flag("insecure-skip-tls-verify")}};
  if (config.server.url.empty() && source.server.empty()) cluster.refuse("has no server");
  if (config.server.skip_verification && !config.server.authority.empty()) {
    cluster.refuse("has both a certificate-authority and insecure-skip-tls-verify; keep one");
  }
  if (const std::string user = context.text("user"); !user.empty())
    config.user = read_user(merged.get("user", user));
  if (const std::string name = context.text("namespace"); !name.empty()) config.default_namespace = name;
  // The namespace goes into URLs.
  if (config.default_namespace.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") !=
      std::string::npos) {
    context.refuse(fmt::format("has the namespace {}, which is not lower-case letters, digits and dashes",
                               quote(config.default_namespace)));
  }
  return config;
}

Config from_files(const std::vector<std::string>& files, const ConfigSource& source) {
  return from_kubeconfig(Merged(files), source);
}

Config from_service_account(const ConfigSource& source) {
  const std::string& folder = source.service_account_folder;
  const std::string host = environment("KUBERNETES_SERVICE_HOST");
  if (host.empty() && source.server.empty()) {
    fail("KUBERNETES_SERVICE_HOST is not set; give the API server's URL with --k8s-apiserver");
  }
  read_file(folder + "/ca.crt");
  return {.server = {.url = fmt::format("https://{}:{}", host.contains(':') ? "[" + host + "]" : host,
                                        environment("KUBERNETES_SERVICE_PORT")),
                     .authority = {.path = folder + "/ca.crt"}},
          .user = {.token_file = folder + "/token"},
          .default_namespace = std::string(trim(read_file(folder + "/namespace")))};
}

bool exists(const std::string& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable) || unreadable;
}

Config find_config(const ConfigSource& source) {
  if (!source.kubeconfig.empty()) return from_files({source.kubeconfig}, source);
  if (const std::string list = environment("KUBECONFIG"); !list.empty()) {
    std::vector<std::string> files;
    for (const std::string_view file : split(list, ':')) {
      if (exists(std::string(file))) files.emplace_back(file);
    }
    if (files.empty()) fail("none of the kubeconfig files in KUBECONFIG={} exists", list);
    return from_files(files, source);
  }
  if (exists(source.service_account_folder + "/token")) return from_service_account(source);
  if (const std::string file = environment("HOME") + "/.kube/config"; exists(file))
    return from_files({file}, source);
  fail("found no kubeconfig and no service account; give one with --k8s-kubeconfig or KUBECONFIG");
}

std::string impersonation(std::string_view what, const std::string& name) {
  if (name.find_first_of("\r\n") != std::string::npos) fail("the name {} has a line break", quote(name));
  return fmt::format("Impersonate-{}: {}", what, name);
}

Config with_checked_url(Config config, const std::string& replacement) {
  std::string& url = config.server.url;
  url = std::string(trim(replacement.empty() ? url : replacement));
  if (!url.contains("://")) url = "https://" + url;
  while (url.ends_with('/')) url.pop_back();
  // The URL appears in messages.
  if (url.contains('@')) fail("the API server's address has a user name in it; use a token or a certificate");
  if ((!url.starts_with("https://") && !url.starts_with("http://")) || url.contains(' ')) {
    fail("the API server's address {} is not a URL such as https://192.0.2.1:6443", quote(url));
  }
  // As with kubectl, credentials never travel in the clear.
  if (url.starts_with("http://")) config.user = {};
  if (config.server.skip_verification)
    log::warning("the kubeconfig turns off the check of the server's certificate");
  return config;
}

}  // namespace

Config load_config(const ConfigSource& source) {
  Config config = with_checked_url(find_config(source), source.server);
  if (source.as_user.empty() && !source.as_groups.empty()) fail("--as-group needs --as");
  if (source.as_user.empty()) return config;
  config.user.impersonation_headers = {impersonation("User", source.as_user)};
  for (const std::string& group : source.as_groups)
    config.user.impersonation_headers.push_back(impersonation("Group", group));
  return config;
}

Config read_untrusted_config(const std::string& text, const std::string& origin) {
  const Merged merged(text, origin);
  merged.refuse_files_and_programs();
  return with_checked_url(from_kubeconfig(merged, {}), {});
}

}  // namespace ovenbird::kube
