#pragma once

#include <optional>

#include "operators/kit/pods.hpp"
#include "operators/neutron/kinds.hpp"
#include "operators/neutron/spec.hpp"

// Secrets that a spec refers to. Where one is missing, these say so in the present step and return nothing.
// No message holds a secret's value.
namespace ovenbird::operators::neutron {

// A Secret's key that goes into a process's environment.
struct Credential {
  std::string variable;
  SecretKey source;
  std::string annotation;  // Of the pods, so that a new value replaces them.
  std::string hash;

  void give_to(Container& container, Pod& pod) const;
};

// A salted hash, so that the annotation does not give the value away.
std::string rollout_hash(const Pass& pass, std::string_view value);

std::optional<std::string> read_secret(Pass& pass, const SecretKey& source, const char* waiting_reason);

// A password for an option of oslo.config. One with a dollar sign needs an escaped copy, which goes into the
// Secret with that suffix.
std::optional<Credential> option_password(Pass& pass, Credential wanted, const std::string& copy_suffix,
                                          const char* waiting_reason);

struct Bus {
  Credential url;
  std::vector<int> ports;
};
std::optional<Bus> resolve_bus(Pass& pass, const MessagingSpec& block);
// Mounts the broker's authority, if the spec has one.
void mount_broker_authority(const CommonSpec& spec, Container& container, Pod& pod);
// A volume's source with one key of a Secret as ca.crt.
json::object authority_source(const SecretKey& reference);

// Those of a URL, which may list several hosts.
std::vector<int> ports_of(std::string_view url, int fallback);

}  // namespace ovenbird::operators::neutron
