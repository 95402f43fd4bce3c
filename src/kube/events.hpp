#pragma once

#include <deque>
#include <map>
#include <string>

#include "base/log.hpp"
#include "kube/client.hpp"
#include "kube/object.hpp"

namespace ovenbird::kube {

// Tells users what happens to their objects, in the log and in Events. Never makes its caller wait.
class EventRecorder {
 public:
  EventRecorder(Client& client, std::string component, std::string host);

  // The same warning about the same object is recorded once in ten minutes.
  void warn(const Reference& about, std::string_view reason, std::string_view message);
  void inform(const Reference& about, std::string_view reason, std::string_view message);

 private:
  void record(const Reference& about, const char* type, std::string_view reason, std::string_view message);
  Task<> run();

  Client& client_;
  std::string component_;
  std::string host_;
  std::map<std::string, Deadline> muted_until_;
  std::deque<json::object> queue_;
  Trigger queued_;
  log::LastError last_error_{"recording Events"};
};

}  // namespace ovenbird::kube
