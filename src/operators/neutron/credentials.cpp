#include "operators/neutron/credentials.hpp"

#include "base/containers.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "operators/neutron/common_options.hpp"

namespace ovenbird::operators::neutron {
namespace {

constexpr const char* kNoBus = "WaitingForMessagingCredentials";

std::optional<std::string> broker_url(Pass& pass, const std::string& name) {
  const Document broker = pass.is_installed(kBrokers) ? pass.referenced(kBrokers, name) : Document();
  const std::string secret = broker["status"]["defaultUser"]["secretReference"]["name"].text();
  if (secret.empty()) {
    pass.lacks(kNoBus, broker ? fmt::format("The RabbitmqCluster {} has no default user yet", name)
                       : pass.is_installed(kBrokers)
                           ? fmt::format("The RabbitmqCluster {} does not exist", name)
                           : "The kind RabbitmqCluster is missing: install its operator");
    return std::nullopt;
  }
  std::map<std::string, std::string> parts;
  for (const char* key : {"username", "password", "host", "port"}) {
    const std::optional<std::string> value = read_secret(pass, {secret, key}, kNoBus);
    if (!value) return std::nullopt;
    parts[key] = *value;
  }
  const std::string host(trim(parts["host"]));
  const auto port = parse_integer(trim(parts["port"]), 1, 65535);
  if (!port) fail("the key port of the Secret {} is not a port", secret);
  return fmt::format("rabbit://{}:{}@{}:{}/", url_escape(parts["username"]), url_escape(parts["password"]),
                     host.contains(':') ? "[" + host + "]" : host, *port);
}

std::optional<std::string> given_url(Pass& pass, const SecretKey& source) {
  const std::optional<std::string> given = read_secret(pass, source, kNoBus);
  if (!given) return std::nullopt;
  if (!given->contains("://")) fail("the key {} of the Secret {} is not a URL", source.key, source.name);
  // The same URL, but oslo.config finds nothing in it to substitute.
  return escaped(trim(*given), "$", "%24");
}

}  // namespace

void Credential::give_to(Container& container, Pod& pod) const {
  container.env_from_secret(variable, source.name, source.key);
  pod.annotate("neutron.c5c3.io/" + annotation, hash);
}

std::string rollout_hash(const Pass& pass, std::string_view value) {
  return sha256_hex(fmt::format("{}/{}", pass.resource().uid(), value));
}

std::optional<std::string> read_secret(Pass& pass, const SecretKey& source, const char* waiting_reason) {
  const auto& [name, key] = source;
  const Document secret = pass.referenced(kSecrets, name);
  std::string value = secret.secret(key);
  if (value.contains('\0'))
    fail("the key {} of the Secret {} has a NUL byte, which no process can be given", key, name);
  if (!value.empty()) return value;
  pass.lacks(waiting_reason, secret ? fmt::format("The Secret {} has no key {}", name, key)
                                    : fmt::format("The Secret {} does not exist", name));
  return std::nullopt;
}

std::optional<Credential> option_password(Pass& pass, Credential wanted, const std::string& copy_suffix,
                                          const char* waiting_reason) {
  const std::optional<std::string> password = read_secret(pass, wanted.source, waiting_reason);
  if (!password) return std::nullopt;
  wanted.hash = rollout_hash(pass, *password);
  // A copy that exists is kept up, since pods that are yet to be replaced may restart with it.
  const std::string copy = pass.name(copy_suffix);
  if (password->contains('$') || pass.child(kSecrets, copy)) {
    store_secret(pass, copy, {{"password", without_substitution(*password)}});
    wanted.source = {copy, "password"};
  }
  return wanted;
}

std::optional<Bus> resolve_bus(Pass& pass, const MessagingSpec& block) {
  if (block.authority && !read_secret(pass, *block.authority, kNoBus)) return std::nullopt;
  const std::optional<std::string> url =
      block.url ? given_url(pass, *block.url) : broker_url(pass, block.broker);
  if (!url) return std::nullopt;
  const SecretKey copy{pass.name("transport-url"), "transport_url"};
  store_secret(pass, copy.name, {{copy.key, *url}});
  return Bus{{"OS_DEFAULT__TRANSPORT_URL", copy, "transport-url-hash", rollout_hash(pass, *url)},
             ports_of(*url, block.authority ? 5671 : 5672)};
}

json::object authority_source(const SecretKey& reference) {
  json::object source{{"secretName", reference.name}};
  array_at(source, "items").push_back({{"key", reference.key}, {"path", "ca.crt"}});
  return source;
}

void mount_broker_authority(const CommonSpec& spec, Container& container, Pod& pod) {
  if (!spec.messaging || !spec.messaging->authority) return;
  container.mount("rabbitmq-ca", kBrokerCaFolder, true);
  pod.volume("rabbitmq-ca", "secret", authority_source(*spec.messaging->authority));
}

std::vector<int> ports_of(std::string_view url, int fallback) {
  if (const auto scheme = url.find("://"); scheme != std::string_view::npos) url.remove_prefix(scheme + 3);
  std::vector<int> ports;
  for (std::string_view host : split(url.substr(0, url.find_first_of("/?#")), ',')) {
    host.remove_prefix(host.rfind('@') + 1);
    const auto colon = host.rfind(':');
    const auto port =
        colon == std::string_view::npos ? std::nullopt : parse_integer(host.substr(colon + 1), 1, 65535);
    ports.push_back(static_cast<int>(port.value_or(fallback)));
  }
  sort_unique(ports);
  return ports;
}

}  // namespace ovenbird::operators::neutron
