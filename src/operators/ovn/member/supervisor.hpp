#pragma once

#include <mutex>

#include "base/task.hpp"
#include "operators/ovn/member/database_file.hpp"
#include "operators/ovn/member/report.hpp"
#include "operators/ovn/member/server.hpp"

namespace ovenbird::operators::ovn::member {

// Runs the member's server, and carries out what decide() says.
class Supervisor {
 public:
  explicit Supervisor(const Layout& layout);

  // Looks once, and acts. Blocks. A server that has ended by itself is an Error.
  void tick();
  void stop() { server_.reset(); }
  // This alone may be called from another thread.
  std::string report() const;

 private:
  void start(std::optional<State> lobby);
  void check_server();
  bool may_found(State state) const;
  void act(Action action, const std::string& invitation);
  void lead(const std::string& cluster_id);
  void record(Deed deed, std::string text, const std::string& kept_file = {});

  const Layout& layout_;
  DatabaseFile file_;
  std::string failures_file_;
  std::optional<Server> server_;
  Deadline well_at_;
  milliseconds election_timer_{1000};
  bool has_served_ = false;  // These two are of the present server.
  bool has_upgraded_ = false;
  std::map<int, std::string> kicked_;
  mutable std::mutex report_mutex_;
  Report report_;
};

}  // namespace ovenbird::operators::ovn::member
