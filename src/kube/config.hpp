#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ovenbird::kube {

// PEM text, given in place or as a file. A file is read for each new connection, so it may be rotated.
struct Pem {
  std::string data;
  std::string path;

  bool empty() const { return data.empty() && path.empty(); }
};

struct Server {
  std::string url;  // Without a trailing slash.
  Pem authority;    // The system's trust store when empty.
  std::string tls_name;
  std::string proxy;
  bool skip_verification = false;
  // libcurl runs every request of a connection whenever one of them has data, so a busy client wants fewer.
  long requests_per_connection = 100;
};

// A program that prints credentials: client.authentication.k8s.io's ExecCredential.
struct ExecPlugin {
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;
  std::string api_version;
  std::string install_hint;
  bool wants_cluster_info = false;
};

struct User {
  std::string token;
  std::string token_file;
  Pem certificate;
  Pem key;
  std::optional<ExecPlugin> exec;
  std::vector<std::string> impersonation_headers;
};

struct Config {
  Server server;
  User user;
  std::string default_namespace = "default";
};

// Where a command was told to look.
struct ConfigSource {
  std::string kubeconfig;
  std::string context;
  std::string server;  // Replaces the URL that the rest gives.
  // To act as, in place of whom the kubeconfig impersonates.
  std::string as_user;
  std::vector<std::string> as_groups;
  std::string service_account_folder = "/var/run/secrets/kubernetes.io/serviceaccount";
};

// Takes the first that is there of: source.kubeconfig, the KUBECONFIG list, the pod's service account and
// ~/.kube/config. Anything that cannot work, a missing certificate file for one, is an Error.
Config load_config(const ConfigSource& source);

// From a kubeconfig that someone else has written. One that names a file or a program is an Error, since
// those would be this process's own. `origin` is for messages.
Config read_untrusted_config(const std::string& text, const std::string& origin);

}  // namespace ovenbird::kube
