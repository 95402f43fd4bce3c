#include "operators/neutron/pod_ports/openstack_client.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/timestamp.hpp"
#include "operators/neutron/neutron.hpp"
#include "operators/neutron/pod_ports/clouds_file.hpp"

namespace ovenbird::operators::neutron {
namespace {

using network::InterfaceRefusal;

constexpr std::size_t kLargestReply = 16 * kMebibyte;
constexpr std::size_t kLongestMessage = 512;
constexpr auto kRefusalLifetime = 20s;
constexpr Duration kLongestTokenUse = 30min;

std::string token_key(const OpenStackClient::Login& login) { return sha256_hex(json::serialize(login.auth)); }

OpenStackError neutron_error(int status, const Document& body) {
  const Document error = body["NeutronError"].otherwise(body["error"]);
  const std::string message = error["message"].text().substr(0, kLongestMessage);
  if (status >= 500 || status == kube::kTooManyRequests)
    return {status, "NeutronUnavailable",
            fmt::format("Neutron answers with the status {}: {}", status, message)};
  return {status, error["type"].text() == "OverQuota" ? "QuotaExceeded" : "NeutronRefused",
          "Neutron refuses: " + message};
}

}  // namespace

OpenStackClient::OpenStackClient(kube::Client& client, kube::Key neutron)
    : client_(client),
      name_(std::move(neutron)),
      neutrons_({}, [this] { answered_.notify(); }),
      watch_(client, kNeutrons, neutrons_, {.name_space = name_.name_space.str()}),
      answered_(client.loop()) {}

Document OpenStackClient::neutron() const {
  const auto& all = neutrons_.all();
  const network::ApiObject* found =
      name_.name.empty() && all.size() == 1 ? &all.begin()->second : neutrons_.find(name_);
  if (found == nullptr || find_value(found->whole, {"spec", "targetClusterRef"}) != nullptr) {
    throw InterfaceRefusal(
        "NeutronUnavailable",
        "{} is not exactly one Neutron of this cluster; see the chart's neutronOperator.podPortsFrom",
        name_.name.empty() ? "what the namespace " + name_.name_space.str() + " has" : name_.str());
  }
  return Document(found->whole);
}

Task<OpenStackClient::Login> OpenStackClient::tenant_login(network::ApiObject neutron_network) {
  const Document reference(neutron_network.part({"spec", "credentialsSecretRef"}));
  const std::string name = reference["name"].text();
  const Document secret(
      co_await client_.find(kSecrets.path(neutron_network.key.name_space.view(), url_escape(name))));
  try {
    if (secret.name().empty()) fail("it does not exist");
    const auto keys = secret["data"].fields();
    const std::string key = reference["key"].text(keys.size() == 1 ? keys.front().first : "clouds.yaml");
    if (!secret["data"][key]) fail("it has no key {}", quote(key));
    co_return Login{
        read_clouds_file(secret.secret(key), secret.secret("secure.yaml"), reference["cloud"].text()),
        "the credentials in the Secret " + name};
  } catch (const Error& error) {
    throw InterfaceRefusal("InvalidCredentials", "the Secret {}: {}", name, error.what());
  }
}

Task<OpenStackClient::Login> OpenStackClient::service_login() {
  co_await answered_.until([this] { return neutrons_.synced(); }, after(10s));
  const Document resource = neutron();
  const ServiceUser user = NeutronSpec::read(resource["spec"]).service_user;
  const Document secret(
      co_await client_.find(kSecrets.path(resource.name_space(), url_escape(user.password.name))));
  const auto named = [](const std::string& name, const std::string& domain) {
    return json::object{{"name", name}, {"domain", json::object{{"name", domain}}}};
  };
  json::object who = named(user.name, user.user_domain);
  who["password"] = secret.secret(user.password.key);
  Login login{.whose = "Neutron's own user"};
  login.auth["identity"] = {{"methods", json::array(1, "password")},
                            {"password", json::object{{"user", std::move(who)}}}};
  login.auth["scope"] = json::object{{"project", named(user.project, user.project_domain)}};
  co_return login;
}

// On a connection of its own, since libcurl would repeat a request whose kept connection turns out to be
// closed.
Task<OpenStackClient::Reply> OpenStackClient::send(const char* service, std::string url,
                                                   kube::Request request, std::string token) {
  std::vector<std::string> headers;
  if (!token.empty()) headers.push_back("X-Auth-Token: " + token);
  kube::Http http(client_.loop(), {.url = std::move(url)});
  kube::Transfer transfer(http, request, {}, headers);
  std::string text;
  try {
    co_await transfer.start();
    for (;;) {
      const std::string data = co_await transfer.read();
      if (data.empty()) break;
      if (text.append(data).size() > kLargestReply) fail("its answer is larger than 16 MiB");
    }
  } catch (const Error& error) {
    log::debug("{}: {}", service, error.what());
    // libcurl's words have times in them, and would make a new Event of each try.
    throw OpenStackError(
        0, std::string_view(service) == "Neutron" ? "NeutronUnavailable" : "KeystoneUnavailable",
        fmt::format("{} does not answer", service));
  }
  Reply reply{transfer.status(), {}, transfer.header("X-Subject-Token")};
  try {
    reply.body = Document(parse_value(text));
  } catch (const Error&) {
    // A deletion has no body, and a proxy's error is no JSON.
    if (reply.status == 200 || reply.status == 201) reply.status = 502;
  }
  co_return reply;
}

Task<OpenStackClient::Token> OpenStackClient::ask_keystone(Login login) {
  co_await answered_.until([this] { return neutrons_.synced(); }, after(10s));
  std::string url = neutron()["spec"]["keystoneEndpoint"].text();
  while (url.ends_with('/')) url.pop_back();
  if (!url.ends_with("/v3")) url += "/v3";
  const kube::Request request{"POST", "/auth/tokens?nocatalog",
                              json::serialize(json::object{{"auth", login.auth}})};
  const Reply reply = co_await send("Keystone", url, request, "");
  // Keystone's own words are left out, since they may repeat the credentials.
  if (contains(std::array{400, kube::kUnauthorized, 403}, reply.status)) {
    co_return Token{.refusal = OpenStackError(
                        reply.status, "InvalidCredentials",
                        fmt::format("Keystone refuses {} with the status {}", login.whose, reply.status)),
                    .expires = after(kRefusalLifetime)};
  }
  if (reply.status != 201 || !is_made_of(reply.subject_token, "-_=.+/"))
    throw OpenStackError(reply.status, "KeystoneUnavailable",
                         fmt::format("Keystone answers with the status {}", reply.status));
  const auto end = parse_timestamp(reply.body["token"]["expires_at"].text());
  const Duration left = end ? (*end - std::chrono::system_clock::now()) / 2 : kLongestTokenUse;
  co_return Token{reply.subject_token, reply.body["token"]["project"]["id"].text(), std::nullopt,
                  after(std::min(left, kLongestTokenUse))};
}

Task<OpenStackClient::Token> OpenStackClient::token_for(Login login) {
  const std::string key = token_key(login);
  co_await answered_.until([&] { return !tokens_.contains(key) || !tokens_.at(key).is_being_asked; });
  std::erase_if(tokens_, [](const auto& each) {
    return !each.second.is_being_asked && each.second.expires < Clock::now();
  });
  if (!tokens_.contains(key)) {
    tokens_[key].is_being_asked = true;
    Token token;
    try {
      token = co_await ask_keystone(login);
    } catch (const InterfaceRefusal& refusal) {
      // Long enough for those who have waited.
      token = {.refusal = OpenStackError(0, refusal.reason, refusal.what()), .expires = after(500ms)};
    }
    tokens_[key] = std::move(token);
    answered_.notify();
  }
  const Token& token = tokens_.at(key);
  if (token.refusal) throw OpenStackError(kube::kUnauthorized, token.refusal->reason, token.refusal->what());
  co_return token;
}

Task<std::string> OpenStackClient::project_of(Login login) {
  const Token token = co_await token_for(std::move(login));
  co_return token.project;
}

Task<Document> OpenStackClient::call(Login login, const char* method, std::string path, json::object body) {
  const kube::Request request{method, "/v2.0/" + path, body.empty() ? "" : json::serialize(body)};
  for (bool is_last = false;; is_last = true) {
    const Token token = co_await token_for(login);
    const Document resource = neutron();
    const std::string url =
        fmt::format("http://{}.{}.svc:{}", resource.name(), resource.name_space(), kApiPort);
    const Reply reply = co_await send("Neutron", url, request, token.text);
    if (reply.status < 300) co_return reply.body;
    if (reply.status != kube::kUnauthorized || is_last) throw neutron_error(reply.status, reply.body);
    if (Token* kept = lookup(tokens_, token_key(login))) kept->expires = Deadline::min();
  }
}

}  // namespace ovenbird::operators::neutron
