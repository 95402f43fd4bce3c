#include <fmt/core.h>

#include "base/digest.hpp"
#include "operators/ovn/authority.hpp"
#include "operators/ovn/central.hpp"

namespace ovenbird::operators::ovn {
namespace {

constexpr int kAuthorityLifetimes = 10;

struct CertificateSecret {
  std::string secret;
  Subject subject;
};

std::vector<CertificateSecret> certificate_secrets(const Pass& pass) {
  const std::string name_space = pass.resource().name_space();
  std::vector<CertificateSecret> out{{pass.name("client"), {Subject::Role::client, pass.name("client"), {}}}};
  for (const Database& database : {kNorthbound, kSouthbound}) {
    const std::string set = pass.name(database.component);
    std::vector<std::string> names;
    for (int ordinal = 0; ordinal < database.replicas(pass); ++ordinal) {
      const std::string member = fmt::format("{}.{}.{}.svc", database.member(pass, ordinal), set, name_space);
      names.insert(names.end(), {member, member + ".cluster.local"});
    }
    names.push_back(fmt::format("{}.{}.svc.cluster.local", set, name_space));
    out.push_back({set + "-server", {Subject::Role::server, set, std::move(names)}});
  }
  if (pass.spec()["relay"]) {
    const std::string service = fmt::format("{}.{}.svc", pass.name(kRelay), name_space);
    out.push_back({pass.name(kRelay),
                   {Subject::Role::server, pass.name(kRelay), {service, service + ".cluster.local"}}});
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
                                : make_authority(wanted_secret.subject, pair.key, pass.now(), *expiry);
  }
  pass.again_at(*expiry - lifetime / 3);
  const json::object data{{"tls.crt", base64_encode(pair.certificate)},
                          {"tls.key", base64_encode(pair.key)},
                          {"ca.crt", base64_encode((authority != nullptr ? *authority : pair).certificate)}};
  pass.apply(kSecrets, wanted_secret.secret, {}, {{"type", "kubernetes.io/tls"}, {"data", data}});
  return pair;
}

bool issue_ourselves(Pass& pass, const Settings& settings) {
  const std::vector<CertificateSecret> wanted = certificate_secrets(pass);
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

json::object certificate_spec(const Pass& pass, const CertificateSecret& wanted_secret) {
  const Document issuer = pass.spec()["tls"]["issuerRef"];
  json::object spec{{"secretName", wanted_secret.secret},
                    {"commonName", wanted_secret.subject.common_name},
                    {"duration", "8760h0m0s"},
                    {"renewBefore", "720h0m0s"},
                    {"usages", json::array{"client auth", "digital signature", "key encipherment"}}};
  spec["issuerRef"] = {{"name", issuer["name"].text()},
                       {"kind", issuer["kind"].text("ClusterIssuer")},
                       {"group", "cert-manager.io"}};
  spec["privateKey"] = {{"algorithm", "ECDSA"}, {"size", 256}};
  // With these, one watch sees all of the Secrets.
  object_at(spec, "secretTemplate")["labels"] = pass.labels();
  if (wanted_secret.subject.role == Subject::Role::server)
    array_at(spec, "usages").emplace_back("server auth");
  for (const std::string& name : wanted_secret.subject.dns_names)
    array_at(spec, "dnsNames").emplace_back(name);
  return spec;
}

// A Certificate whose renewal fails makes the condition False, but its Secret still serves.
bool ask_cert_manager(Pass& pass) {
  if (!pass.is_installed(kCertificates)) {
    return pass.lacks("CertManagerUnavailable",
                      "The kind Certificate is missing: install cert-manager, or remove spec.tls.issuerRef");
  }
  pass.holds("CertificatesIssued", "cert-manager has issued the certificates");
  bool usable = true;
  for (const CertificateSecret& wanted_secret : certificate_secrets(pass)) {
    const Document certificate =
        pass.apply(kCertificates, wanted_secret.secret, {}, with_spec(certificate_spec(pass, wanted_secret)));
    Document secret = pass.child(kSecrets, wanted_secret.secret);
    if (!secret) secret = pass.referenced(kSecrets, wanted_secret.secret);
    const bool has_pair = !secret.secret("tls.crt").empty() && !secret.secret("tls.key").empty();
    const bool has_authority = !secret.secret("ca.crt").empty();
    if (!has_pair || !certificate.is("Ready")) {
      const std::string cause = certificate.is("Ready")
                                    ? "its Secret has no key pair"
                                    : certificate.condition("Ready")["message"].text("not issued yet");
      pass.lacks("CertificatePending", fmt::format("Certificate {}: {}", wanted_secret.secret, cause));
    } else if (!has_authority) {
      pass.lacks("CertificateError",
                 fmt::format("Secret {} has no ca.crt; use an issuer that gives one, such as "
                             "a CA issuer",
                             wanted_secret.secret));
    }
    usable = usable && has_pair && has_authority;
  }
  return usable;
}

}  // namespace

bool reconcile_tls(Pass& pass, const Settings& settings) {
  pass.step("TLSReady", "CertificateError");
  if (!targets_this_cluster(pass)) return false;
  if (!pass.spec()["relay"]) {
    if (pass.is_installed(kCertificates)) pass.remove(kCertificates, pass.name(kRelay));
    pass.remove(kSecrets, pass.name(kRelay));
  }
  if (!(pass.spec()["tls"]["issuerRef"] ? ask_cert_manager(pass) : issue_ourselves(pass, settings)))
    return false;
  pass.status()["clientSecretName"] = pass.name("client");
  return true;
}

}  // namespace ovenbird::operators::ovn
