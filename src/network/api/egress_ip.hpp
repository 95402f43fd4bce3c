#pragma once

#include <chrono>

#include "network/api/views.hpp"

namespace ovenbird::network {

inline constexpr kube::Resource kEgressIps{"k8s.ovn.org/v1", "egressips", "EgressIP"};
// While its CRD is missing, the kind is asked for this often.
inline constexpr std::chrono::seconds kEgressIpAbsenceInterval{2};

struct EgressIp {
  struct Item {
    std::string node;
    IpAddress address;

    auto operator<=>(const Item&) const = default;
  };

  // An address was taken from this node because it did not answer probes.
  struct Failover {
    std::string node;
    std::string boot_id;
    std::string time;

    bool operator==(const Failover&) const = default;
  };

  kube::Key key;
  std::string uid;
  std::string created;
  std::string resource_version;
  // As the user wrote them.
  std::vector<std::string> addresses;
  // The families that it lists an address of. It leaves the pods' other family alone.
  PerFamily<bool> families;
  PodSelection selection;

  // Sorted.
  std::vector<Item> items;
  std::vector<Failover> failovers;
  // Set if a field cannot be read. It then has no addresses, so its pods' traffic is dropped.
  std::string problem;
  Symbol ignored;

  static EgressIp read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kEgressIps, key, uid}; }
  // Only the first counts, if someone has written several.
  const Item* item_on(const std::string& node) const;
  bool operator==(const EgressIp&) const = default;
};

}  // namespace ovenbird::network
