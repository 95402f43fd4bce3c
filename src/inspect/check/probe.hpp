#pragma once

#include "inspect/check/probe_sockets.hpp"
#include "inspect/path.hpp"

// Real packets, for the self-test. A probe pod answers each with its name and the source that it has seen.
namespace ovenbird::inspect {

struct Attempt {
  enum class Kind {
    exchange,    // Over TCP and over UDP.
    full_size,   // A datagram as large as the link takes, both ways, which may not be fragmented.
    connection,  // TCP to anything. Where a probe answers, that is checked too.
    look_up,     // DNS.
    // These three go by TCP to a port where nothing has to listen.
    denied,
    open,
    open_by_name,  // After a look-up.
    rate,          // Datagrams get through at no more than about `number` kbit/s.
    dscp,          // A datagram arrives with the value `number`.
    multicast,
  };

  Kind kind = Kind::exchange;
  SocketAddress target;
  // The pod that has to answer, or the name that has to resolve to the target.
  std::string name;
  // What it has to see as the source, or must not. The unspecified address stands for the sender's own.
  std::optional<IpAddress> source;
  bool hides_source = false;
  // For a denial: what has to be open meanwhile.
  std::optional<SocketAddress> control;
  std::int64_t number = 0;
};

inline constexpr const char* kGetsThrough = "it gets through";

struct Outcome {
  std::string failure;  // Empty when it has passed.
  std::string protocol = "tcp";
  std::string source;  // As it was seen.
};

json::object to_json(const Attempt& attempt);

// Side by side. A Service takes a moment to be set up, so each is repeated until it passes, or until none has
// passed for `timeout`. That ends after three times as long at most.
std::vector<Outcome> try_all(const std::vector<Attempt>& attempts, std::chrono::seconds timeout);

// What a probe pod prints, or nothing while it has not.
std::vector<Outcome> read_outcomes(std::string_view log);

struct ProbeOptions {
  std::string name;
  std::vector<IpAddress> addresses;
  std::vector<IpAddress> groups;
  std::uint16_t port = 0;
  std::string attempts;  // JSON.
};

// A probe pod's program: it answers on the port, makes the attempts, and stays until it is ended.
[[noreturn]] void run_probe(const ProbeOptions& options);

}  // namespace ovenbird::inspect
