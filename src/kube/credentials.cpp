#include "kube/credentials.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace ovenbird::kube {
namespace {

Command plugin_command(const ExecPlugin& plugin, const Server& server) {
  json::object spec{{"interactive", false}};
  if (plugin.wants_cluster_info) {
    const Pem& authority = server.authority;
    spec["cluster"] = {{"server", server.url},
                       {"tls-server-name", server.tls_name},
                       {"insecure-skip-tls-verify", server.skip_verification},
                       {"certificate-authority-data",
                        base64_encode(authority.path.empty() ? authority.data : read_file(authority.path))},
                       {"proxy-url", server.proxy}};
  }
  Command command{.arguments = plugin.arguments, .environment = plugin.environment, .timeout = 60s};
  command.environment["KUBERNETES_EXEC_INFO"] = json::serialize(
      json::object{{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});
  return command;
}

std::pair<Identity, Timestamp> read_answer(const std::string& output) {
  const json::object answer = parse_object(output);
  Identity identity{.token = find_text(answer, {"status", "token"}),
                    .certificate = {.data = find_text(answer, {"status", "clientCertificateData"})},
                    .key = {.data = find_text(answer, {"status", "clientKeyData"})}};
  if (identity.token.empty() && (identity.certificate.empty() || identity.key.empty())) {
    fail("its answer has neither a token nor a certificate with its key");
  }
  const std::string expires = find_text(answer, {"status", "expirationTimestamp"});
  const auto expiry = expires.empty() ? Timestamp::max() : parse_timestamp(expires);
  if (!expiry) fail("its expirationTimestamp {} is not an RFC 3339 time", quote(expires));
  return {std::move(identity), *expiry};
}

}  // namespace

Task<Identity> Credentials::current() {
  const User& user = config_.user;
  Identity identity{user.token, user.certificate, user.key};
  if (!user.token_file.empty()) identity.token = trim(read_file(user.token_file));
  // As in kubectl, a token or a key takes precedence over an exec plugin.
  if (user.exec && identity.token.empty() && identity.key.empty()) {
    while (plugin_running_) co_await plugin_done_.wait();
    if (!from_plugin_ || std::chrono::system_clock::now() >= expiry_) co_await run_plugin();
    identity.token = from_plugin_->token;
    if (!from_plugin_->key.empty()) {
      identity.certificate = from_plugin_->certificate;
      identity.key = from_plugin_->key;
    }
  }
  if (identity.token.find_first_of("\r\n") != std::string::npos) fail("the API token has a line break in it");
  co_return identity;
}

Task<> Credentials::run_plugin() {
  const ExecPlugin& plugin = *config_.user.exec;
  plugin_running_ = true;
  std::string failure;
  try {
    const Command command = plugin_command(plugin, config_.server);
    std::string output;
    co_await loop_.offload([&] { output = run_command(command); });
    std::tie(from_plugin_, expiry_) = read_answer(output);
  } catch (const Error& error) {
    failure = error.what();
    if (error.error_number() == ENOENT && !plugin.install_hint.empty()) {
      failure += "; " + join(split(plugin.install_hint, '\n'), " ");
    }
  }
  plugin_running_ = false;
  plugin_done_.notify();
  if (!failure.empty()) fail("the kubeconfig's exec plugin failed: {}", failure);
}

}  // namespace ovenbird::kube
