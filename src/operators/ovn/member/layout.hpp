#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <string>

#include "base/timestamp.hpp"

namespace ovenbird::operators::ovn::member {

// Which member this is, and where its things are.
struct Layout {
  std::string database;  // "nb" or "sb"
  std::string schema;
  int port;
  int raft_port;
  int members;
  std::int64_t inactivity_probe_ms;
  std::string set;  // The StatefulSet.
  int ordinal;
  std::string domain;  // What follows a member's name in its full name.
  std::string data_folder = "/var/lib/ovn";
  std::string run_folder = "/var/run/ovn";  // It outlasts the container, but not the pod.

  std::string name_of(int member) const { return fmt::format("{}-{}", set, member); }
  std::string remote(int member, int on_port) const {
    return fmt::format("ssl:{}.{}:{}", name_of(member), domain, on_port);
  }
  std::string file() const { return fmt::format("{}/ovn{}_db.db", data_folder, database); }
  std::string schema_file() const { return fmt::format("/usr/share/ovn/ovn-{}.ovsschema", database); }
  std::string in_run_folder(std::string_view name) const { return fmt::format("{}/{}", run_folder, name); }
};

// In the form of ovsdb-server's own lines, among which it stands.
template <class... Args>
void say(fmt::format_string<Args...> format, Args&&... args) {
  fmt::print(stderr, "{}Z|member|{}\n", format_timestamp(std::chrono::system_clock::now()).substr(0, 19),
             fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace ovenbird::operators::ovn::member
