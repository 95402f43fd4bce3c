#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/timestamp.hpp"

// A certificate authority with ECDSA P-256 keys. Everything is PEM text.
namespace ovenbird::operators {

struct KeyPair {
  std::string certificate;
  std::string key;
};

struct Subject {
  enum class Role { authority, client, server };  // A server is a client too.

  Role role;
  std::string common_name;
  std::vector<std::string> dns_names;
};

// It keeps `old_key` if that is a key, so that what an authority signs before and after its renewal is
// trusted under either certificate.
KeyPair self_signed(const Subject& subject, const std::string& old_key, Timestamp now, Timestamp until);
KeyPair issue(const Subject& subject, const KeyPair& issuer, Timestamp now, Timestamp until);

// When the certificate expires, provided that it is for that subject and that key, and signed by that issuer.
std::optional<Timestamp> valid_until(const KeyPair& pair, const Subject& subject, const KeyPair& issuer);

}  // namespace ovenbird::operators
