#pragma once

#include <sys/socket.h>

#include "base/files.hpp"
#include "base/task.hpp"
#include "base/transport.hpp"

// What a probe's client and its server share.
namespace ovenbird::inspect {

inline constexpr std::string_view kGreeting = "ovenbird-probe";
// A reply is never longer than its request, so that a probe is of no use to a forger.
inline constexpr std::size_t kSmall = 160;
inline constexpr std::size_t kLargest = 65000;
// After the greeting in a datagram, this asks for the DSCP value that it arrives with.
inline constexpr std::string_view kAskForDscp = " dscp";
inline constexpr auto kShortestWait = 1s;
inline constexpr auto kLongestWait = 4s;
inline constexpr const char* kRefused = "refused";
inline constexpr const char* kNoAnswer = "no answer";

struct NativeAddress {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;

  NativeAddress() = default;
  explicit NativeAddress(const SocketAddress& address);
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
};

std::string numeric_host(const sockaddr* address, socklen_t length);
void limit_waits(const Fd& socket, std::chrono::seconds wait);
// Of the level IP or IPv6.
void set_ip_option(const Fd& socket, Family family, int v4_name, int v6_name, int value);
// It sends without fragments, whatever the kernel has learnt of the path.
Fd probe_socket(Family family, int type);
// These two fail with kNoAnswer, kRefused or another cause.
Fd dial(const SocketAddress& target, int type, std::chrono::seconds wait);
std::string exchange_on(const Fd& socket, std::size_t size, std::string_view question = {});

// Answers on threads of its own. For a multicast address, it joins that group.
void serve_probes(const SocketAddress& address, const std::string& name);

}  // namespace ovenbird::inspect
