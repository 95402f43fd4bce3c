#include "operators/kit/authority.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::operators {
namespace {

// For nodes whose clocks are behind.
constexpr std::chrono::hours kBackdating{1};

template <auto Free>
struct FreeWith {
  template <class T>
  void operator()(T* owned) const {
    Free(owned);
  }
};
using Buffer = std::unique_ptr<BIO, FreeWith<BIO_free>>;
using PrivateKey = std::unique_ptr<EVP_PKEY, FreeWith<EVP_PKEY_free>>;
using Certificate = std::unique_ptr<X509, FreeWith<X509_free>>;
using Extension = std::unique_ptr<X509_EXTENSION, FreeWith<X509_EXTENSION_free>>;

// What a failed call leaves in OpenSSL's queue, libcurl would take for a failure of its own.
struct ClearErrors {
  ~ClearErrors() { ERR_clear_error(); }
};

void check_openssl(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  fail("OpenSSL cannot make a certificate: {}", reason != nullptr ? reason : "no reason given");
}

Buffer reading(const std::string& pem) {
  return Buffer(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
}

// OpenSSL would otherwise ask the terminal for the password of an encrypted key.
int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) { return -1; }

PrivateKey read_key(const std::string& pem) {
  return PrivateKey(PEM_read_bio_PrivateKey(reading(pem).get(), nullptr, no_password, nullptr));
}

Certificate read_certificate(const std::string& pem) {
  return Certificate(PEM_read_bio_X509(reading(pem).get(), nullptr, no_password, nullptr));
}

template <class Write>
std::string written(Write write) {
  const Buffer buffer(BIO_new(BIO_s_mem()));
  check_openssl(write(buffer.get()) == 1);
  char* data = nullptr;
  const long size = BIO_get_mem_data(buffer.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

void add_extensions(X509* certificate, X509* issuer, const Subject& subject) {
  X509V3_CTX context;
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const auto add = [&](int id, const std::string& value) {
    const Extension extension(X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    check_openssl(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
  };
  add(NID_subject_key_identifier, "hash");
  if (subject.role == Subject::Role::authority) {
    add(NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    add(NID_key_usage, "critical,keyCertSign,cRLSign");
    return;
  }
  add(NID_authority_key_identifier, "keyid");
  add(NID_basic_constraints, "critical,CA:FALSE");
  add(NID_key_usage, "critical,digitalSignature");
  add(NID_ext_key_usage, subject.role == Subject::Role::server ? "clientAuth,serverAuth" : "clientAuth");
  if (!subject.dns_names.empty()) add(NID_subject_alt_name, "DNS:" + join(subject.dns_names, ",DNS:"));
}

KeyPair sign(const Subject& subject, PrivateKey key, const KeyPair* issuer, Timestamp now, Timestamp until) {
  if (!key) key.reset(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const Certificate made(X509_new());
  const Certificate issuer_certificate = issuer != nullptr ? read_certificate(issuer->certificate) : nullptr;
  const PrivateKey issuer_key = issuer != nullptr ? read_key(issuer->key) : nullptr;
  X509* signer = issuer != nullptr ? issuer_certificate.get() : made.get();
  check_openssl(key && made && signer != nullptr);

  std::uint64_t serial = 0;
  const auto* name = reinterpret_cast<const unsigned char*>(subject.common_name.c_str());
  check_openssl(
      RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1 &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(made.get()), serial | 1) == 1 &&
      X509_set_version(made.get(), X509_VERSION_3) == 1 &&
      ASN1_TIME_set(X509_getm_notBefore(made.get()),
                    std::chrono::system_clock::to_time_t(now - kBackdating)) != nullptr &&
      ASN1_TIME_set(X509_getm_notAfter(made.get()), std::chrono::system_clock::to_time_t(until)) != nullptr &&
      X509_NAME_add_entry_by_txt(X509_get_subject_name(made.get()), "CN", MBSTRING_UTF8, name, -1, -1, 0) ==
          1 &&
      X509_set_issuer_name(made.get(), X509_get_subject_name(signer)) == 1 &&
      X509_set_pubkey(made.get(), key.get()) == 1);
  add_extensions(made.get(), signer, subject);
  check_openssl(X509_sign(made.get(), issuer != nullptr ? issuer_key.get() : key.get(), EVP_sha256()) > 0);
  return {written([&](BIO* out) { return PEM_write_bio_X509(out, made.get()); }), written([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

bool is_for(X509* certificate, const Subject& subject) {
  std::array<char, 128> name{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), NID_commonName, name.data(), name.size());
  return name.data() == subject.common_name &&
         std::ranges::all_of(subject.dns_names, [&](const std::string& host) {
           return X509_check_host(certificate, host.data(), host.size(), 0, nullptr) == 1;
         });
}

}  // namespace

KeyPair self_signed(const Subject& subject, const std::string& old_key, Timestamp now, Timestamp until) {
  const ClearErrors clear;
  return sign(subject, read_key(old_key), nullptr, now, until);
}

KeyPair issue(const Subject& subject, const KeyPair& issuer, Timestamp now, Timestamp until) {
  const ClearErrors clear;
  return sign(subject, nullptr, &issuer, now, until);
}

std::optional<Timestamp> valid_until(const KeyPair& pair, const Subject& subject, const KeyPair& issuer) {
  const ClearErrors clear;
  const Certificate certificate = read_certificate(pair.certificate);
  const Certificate signer = read_certificate(issuer.certificate);
  const PrivateKey key = read_key(pair.key);
  std::tm expiry{};
  if (!certificate || !signer || !key || !is_for(certificate.get(), subject) ||
      X509_check_private_key(certificate.get(), key.get()) != 1 ||
      X509_verify(certificate.get(), X509_get0_pubkey(signer.get())) != 1 ||
      ASN1_TIME_to_tm(X509_get0_notAfter(certificate.get()), &expiry) != 1) {
    return std::nullopt;
  }
  expiry.tm_year = std::min(expiry.tm_year, 300);  // The clock ends in 2262.
  return std::chrono::system_clock::from_time_t(timegm(&expiry));
}

}  // namespace ovenbird::operators
