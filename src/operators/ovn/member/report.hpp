#pragma once

#include "operators/ovn/member/decisions.hpp"

// What a member and the operator tell each other.
namespace ovenbird::operators::ovn::member {

// The operator sets these annotations on the pod, and the member reads each as a file of the same last name.
inline constexpr const char* kFoundCluster = "ovenbird.io/found-cluster";
inline constexpr const char* kElectionTimer = "ovenbird.io/election-timer-ms";
inline constexpr const char* kAnnotationFolder = "/etc/ovn-central/pod";

inline std::string file_of(std::string_view annotation) {
  return std::string(annotation.substr(annotation.find('/') + 1));
}

// The member answers a GET on this port with its Report. It has no credentials for the API server.
inline constexpr int kReportPort = 6680;

enum class Deed { founded, joined, removed_peer, healed, changed_election_timer, declined };

// The reason of its Event.
std::string_view reason_of(Deed deed);

struct Entry {
  std::int64_t number;  // They count up for as long as the pod lives.
  Deed deed;
  std::string text;
};

struct Report {
  State state = State::silent;
  std::optional<std::int64_t> election_timer_ms;  // Only a leader says.
  std::vector<Entry> journal;

  // What cannot be understood is left out.
  static Report read(std::string_view text);
  std::string str() const;
  // Only the newest entries are kept.
  void add(Deed deed, std::string text);
};

}  // namespace ovenbird::operators::ovn::member
