#include "base/digest.hpp"
#include "operators/kit/authority.hpp"
#include "operators/ovn/central.hpp"

namespace ovenbird::operators::ovn {
namespace {

constexpr int kAuthorityLifetimes = 10;

struct CertificateSecret {
  std::string secret;
  Subject subject;
  bool is_optional = false;
};

std::vector<CertificateSecret> certificate_secrets(const Central& central) {
  const Pass& pass = central.pass;
  std::vector<CertificateSecret> out{{pass.name("client"), {Subject::Role::client, pass.name("client"), {}}}};
  for (const Database* database : central.databases()) {
    const std::string service = fmt::format("{}.{}.svc", database->name, pass.name_space());
    std::vector<std::string> names;
    for (int ordinal = 0; ordinal < database->spec.replicas; ++ordinal) {
      const std::string member = fmt::format("{}.{}", database->member(ordinal), service);
      names.insert(names.end(), {member, member + ".cluster.local"});
    }
    names.push_back(service + ".cluster.local");
    out.push_back({database->secret(), {Subject::Role::server, database->name, std::move(names)}});
  }
  if (central.spec.relay) {
    const std::string service = fmt::format("{}.{}.svc", pass.name(kRelay), pass.name_space());
    out.push_back({pass.name(kRelay),
                   {Subject::Role::server, pass.name(kRelay), {service, service + ".cluster.local"}},
                   true});
  }
  return out;
}

// Keeps the Secret's pair for the first two thirds of its life, and otherwise makes one.
KeyPair keep_or_renew(Pass& pass, const CertificateSecret& wanted_secret, const KeyPair* authority,
                      std::chrono::seconds lifetime) {
  const Document secret = pass.child(kSecrets, wanted_secret.secret);
  KeyPair pair{secret.secret("tls.crt"), secret.secret("tls.key")};
  std::optional<Timestamp> expiry =
      valid_until(pair, wanted_secret.subject, authority != nullptr ? *authority : pair);
  if (!expiry || *expiry - lifetime / 3 <= pass.now()) {
    expiry = pass.now() + lifetime;
    pair = authority != nullptr ? issue(wanted_secret.subject, *authority, pass.now(), *expiry)
                                : self_signed(wanted_secret.subject, pair.key, pass.now(), *expiry);
  }
  pass.again_at(*expiry - lifetime / 3);
  const json::object data{{"tls.crt", base64_encode(pair.certificate)},
                          {"tls.key", base64_encode(pair.key)},
                          {"ca.crt", base64_encode((authority != nullptr ? *authority : pair).certificate)}};
  pass.apply(kSecrets, wanted_secret.secret, {}, {{"type", "kubernetes.io/tls"}, {"data", data}});
  return pair;
}

bool issue_ourselves(Central& central) {
  Pass& pass = central.pass;
  const Settings& settings = central.settings;
  const std::vector<CertificateSecret> wanted = certificate_secrets(central);
  if (pass.is_installed(kCertificates)) {
    for (const CertificateSecret& wanted_secret : wanted) pass.remove(kCertificates, wanted_secret.secret);
  }
  const CertificateSecret root{pass.name("ca"), {Subject::Role::authority, pass.name("ca"), {}}};
  const KeyPair authority =
      keep_or_renew(pass, root, nullptr, settings.certificate_lifetime * kAuthorityLifetimes);
  for (const CertificateSecret& wanted_secret : wanted)
    keep_or_renew(pass, wanted_secret, &authority, settings.certificate_lifetime);
  return pass.holds("CertificatesIssued",
                    "The operator issues and renews the certificates, with the key in " + root.secret);
}

json::object certificate_spec(const Pass& pass, const IssuerRef& issuer,
                              const CertificateSecret& wanted_secret) {
  json::object spec{{"secretName", wanted_secret.secret},
                    {"commonName", wanted_secret.subject.common_name},
                    {"duration", "8760h0m0s"},
                    {"renewBefore", "720h0m0s"},
                    {"usages", json::array{"client auth", "digital signature", "key encipherment"}}};
  spec["issuerRef"] = {{"name", issuer.name}, {"kind", issuer.kind}, {"group", "cert-manager.io"}};
  spec["privateKey"] = {{"algorithm", "ECDSA"}, {"size", 256}};
  // With these, one watch sees all of the Secrets.
  json::object labels = pass.labels();
  for (const auto& label : pass.owner().labels()) labels.insert(label);
  object_at(spec, "secretTemplate")["labels"] = std::move(labels);
  if (wanted_secret.subject.role == Subject::Role::server)
    array_at(spec, "usages").emplace_back("server auth");
  for (const std::string& name : wanted_secret.subject.dns_names)
    array_at(spec, "dnsNames").emplace_back(name);
  return spec;
}

// A Certificate whose renewal fails makes the condition False, but its Secret still serves.
bool ask_cert_manager(Central& central) {
  Pass& pass = central.pass;
  if (!pass.is_installed(kCertificates)) {
    return pass.lacks("CertManagerUnavailable",
                      "The kind Certificate is missing: install cert-manager, or remove spec.tls.issuerRef");
  }
  pass.holds("CertificatesIssued", "cert-manager has issued the certificates");
  bool usable = true;
  for (const CertificateSecret& wanted_secret : certificate_secrets(central)) {
    const Document certificate =
        pass.apply(kCertificates, wanted_secret.secret, {},
                   with_spec(certificate_spec(pass, *central.spec.issuer, wanted_secret)));
    Document secret = pass.child(kSecrets, wanted_secret.secret);
    if (!secret) secret = pass.referenced(kSecrets, wanted_secret.secret);
    const bool has_pair = !secret.secret("tls.crt").empty() && !secret.secret("tls.key").empty();
    const bool has_authority = !secret.secret("ca.crt").empty();
    if (!has_pair || !certificate.is("Ready")) {
      const std::string cause = certificate.is("Ready") ? "its Secret has no key pair"
                                                        : certificate.message_of("Ready", "not issued yet");
      pass.lacks("CertificatePending", fmt::format("Certificate {}: {}", wanted_secret.secret, cause));
    } else if (!has_authority) {
      pass.lacks("CertificateError",
                 fmt::format("Secret {} has no ca.crt; use an issuer that gives one, such as "
                             "a CA issuer",
                             wanted_secret.secret));
    }
    usable = usable && (wanted_secret.is_optional || (has_pair && has_authority));
  }
  return usable;
}

}  // namespace

bool reconcile_tls(Central& central) {
  Pass& pass = central.pass;
  pass.step("TLSReady", "CertificateError");
  if (!central.spec.relay) {
    if (pass.is_installed(kCertificates)) pass.remove(kCertificates, pass.name(kRelay));
    pass.remove(kSecrets, pass.name(kRelay));
  }
  if (!(central.spec.issuer ? ask_cert_manager(central) : issue_ourselves(central))) return false;
  central.status.client_secret = pass.name("client");
  return true;
}

}  // namespace ovenbird::operators::ovn
