#include "operators/kit/webhook.hpp"

#include "base/containers.hpp"
#include "base/digest.hpp"
#include "base/text.hpp"

namespace ovenbird::operators {
namespace {

constexpr Resource kWebhookConfigurations{
    "admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", "ValidatingWebhookConfiguration"};
constexpr std::chrono::days kWebhookCertificateLifetime{3650};

std::string priority_class_in(const Document& resource, const std::string& block_path) {
  Document block = resource["spec"];
  for (const std::string_view key : split(block_path, '.')) block = block[key];
  return block["priorityClassName"].text();
}

}  // namespace

Webhook::Webhook(kube::Client& client, kube::Key key, const SocketAddress& address,
                 const std::vector<KindDefinition>& kinds)
    : client_(client),
      key_(std::move(key)),
      kinds_(kinds),
      server_(client.loop(), address, [this](std::string body) { return review(std::move(body)); }) {
  client.loop().spawn(keep_certificate());
}

// Again and again, since a reinstalled chart has a configuration without it.
Task<> Webhook::keep_certificate() {
  Backoff backoff(1s, 1min);
  for (;;) {
    Duration pause = 1min;
    try {
      co_await publish_certificate();
      last_error_.clear();
      backoff.reset();
    } catch (const Error& error) {
      pause = backoff.next();
      // In a conflict, another replica was quicker.
      if (kube::status_of(error) != kube::kConflict) last_error_.report(error.what());
    }
    co_await client_.loop().sleep(pause);
  }
}

// The certificate signs itself, and the replicas share it through a Secret.
Task<> Webhook::publish_certificate() {
  const std::string configuration_path = kWebhookConfigurations.path({}, key_.name);
  json::object configuration = co_await client_.get(configuration_path);
  const std::string secret_path = kSecrets.path(key_.name_space.str(), key_.name);
  json::value stored = co_await client_.find(secret_path);
  const Document secret(std::move(stored));

  const Timestamp now = std::chrono::system_clock::now();
  const Subject subject{
      Subject::Role::server, key_.name, {fmt::format("{}.{}.svc", key_.name, key_.name_space.str())}};
  KeyPair pair{secret.secret("tls.crt"), secret.secret("tls.key")};
  if (valid_until(pair, subject, pair).value_or(now) < now + kWebhookCertificateLifetime / 3) {
    pair = self_signed(subject, pair.key, now, now + kWebhookCertificateLifetime);
    json::object owner{{"apiVersion", kWebhookConfigurations.api_version},
                       {"kind", kWebhookConfigurations.kind},
                       {"name", key_.name},
                       {"uid", find_text(configuration, {"metadata", "uid"})}};
    json::object content{{"type", "kubernetes.io/tls"}};
    content["data"] = {{"tls.crt", base64_encode(pair.certificate)}, {"tls.key", base64_encode(pair.key)}};
    content["metadata"] = {{"name", key_.name}, {"ownerReferences", json::array(1, owner)}};
    set_text(object_at(content, "metadata"), "resourceVersion", secret.resource_version());
    Task<json::object> write = secret ? client_.merge_patch(secret_path, content)
                                      : client_.create(kSecrets.path(key_.name_space.str()), content);
    co_await std::move(write);
  }
  server_.present(pair);

  const json::object before = configuration;
  for (json::value& hook : array_at(configuration, "webhooks"))
    object_at(hook.as_object(), "clientConfig")["caBundle"] = base64_encode(pair.certificate);
  if (configuration != before) co_await client_.replace(configuration_path, configuration);
}

Task<std::string> Webhook::review(std::string body) {
  const Document request = Document(parse_value(body))["request"];
  const Document resource = request["object"];
  json::object response{{"uid", request["uid"].text()}, {"allowed", true}};
  for (const KindDefinition& definition : kinds_) {
    // The classes of a target are not known here.
    if (request["kind"]["kind"].text() != definition.kind->kind ||
        !Owner::of(*definition.kind, resource).target.empty())
      continue;
    for (const std::string& block : definition.prioritised_blocks) {
      const std::string name = priority_class_in(resource, block);
      if (name.empty() || name == priority_class_in(request["oldObject"], block)) continue;
      json::value found;
      if (is_made_of(name, ".-") && !name.starts_with('.'))
        found = co_await client_.find(kPriorityClasses.path({}, name));
      if (!found.is_null()) continue;
      response["allowed"] = false;
      object_at(response, "status")["message"] =
          fmt::format("spec.{}{}priorityClassName: the PriorityClass {} does not exist; create it first",
                      block, block.empty() ? "" : ".", quote(name));
    }
  }
  const json::object reply{
      {"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", response}};
  co_return json::serialize(reply);
}

}  // namespace ovenbird::operators
