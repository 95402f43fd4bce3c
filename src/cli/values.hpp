#pragma once

#include <chrono>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/transport.hpp"
#include "network/model/config.hpp"

// Readers for the values of flags. Each Error says what is wrong with the value, and the caller adds the
// flag.
namespace ovenbird::cli {

int read_number(std::string_view text, int low, int high);
// Seconds, with or without a fraction.
std::chrono::milliseconds read_probe_timeout(std::string_view text);
// As kubectl takes it, such as 90s or 1h30m; also days, and seconds without a unit.
std::chrono::seconds read_duration(std::string_view text);
Subnet read_subnet(std::string_view text, Family family);
// At most one of each family.
std::vector<IpAddress> read_addresses(std::string_view text);
// HOST:PORT, where no host means every address. Nothing for the empty string.
std::optional<SocketAddress> read_bind_address(std::string_view text);
std::vector<network::PhysicalNetwork> read_physical_networks(std::string_view text);
std::string read_object_name(std::string_view text);
std::string read_absolute_path(std::string_view text);

template <class T>
std::vector<T> read_list(std::string_view text) {
  return transformed(split(text, ','), T::from);
}

template <class T>
T read_choice(std::string_view text, std::initializer_list<std::pair<std::string_view, T>> choices) {
  for (const auto& [name, value] : choices) {
    if (name == text) return value;
  }
  fail("{} is not one of {}", quote(text),
       join(choices, ", ", [](const auto& choice) { return choice.first; }));
}

}  // namespace ovenbird::cli
