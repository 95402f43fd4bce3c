#pragma once

#include <string>

#include "base/log.hpp"
#include "base/metrics.hpp"
#include "kube/client.hpp"
#include "kube/watch_decoder.hpp"

namespace ovenbird::kube {

struct WatchOptions {
  std::string name_space;
  std::string label_selector;
  std::string field_selector;
  // The server sends a bookmark every minute, so a longer silence means that the connection is dead.
  Duration timeout = 90s;
  int page_size = 250;
  // When set, a kind that the server does not have counts as empty, and is asked for again this often.
  std::optional<Duration> absence_interval;
  WatchDecoder::OnUnreadable on_unreadable;
  // The first list comes from the server's cache, in one page, so that many nodes that start at once do not
  // load etcd. It may be behind what another program has already seen.
  bool starts_from_cache = false;
};

// Keeps a Sink equal to a collection until it is stopped, through every kind of failure.
class Watch {
 public:
  Watch(Client& client, const Resource& resource, Sink& sink, WatchOptions options = {});

  // Why the watch is not running, or nothing.
  const std::string& last_error() const { return last_error_.cause(); }
  // Why the sink may be out of date, or nothing. This includes a list in progress.
  std::string lag() const;
  // The server did not have the kind when it was last asked.
  bool is_absent() const { return is_absent_; }
  void ask_again_if_absent() {
    if (is_absent_) ask_again_.pull();
  }
  // While it lags or the kind is absent: changes before this time have reached the sink.
  Deadline current_until() const { return current_until_; }
  // The last resourceVersion seen, or nothing while it lists.
  const std::string& position() const { return decoder_.resource_version(); }

  // The collection's path with its selectors.
  std::string_view path() const { return std::string_view(url_).substr(0, url_.size() - 1); }

  // Stops delivery at once. The Watch may be destroyed only once it has stopped(), on a later turn.
  void stop();
  bool stopped() const { return stopped_; }

 private:
  Task<> run();
  Task<> list();
  Task<> follow();
  Duration on_refusal(const ApiError& error);
  void on_absence(Deadline asked_at);
  void report(const Error& error);

  Client& client_;
  WatchOptions options_;
  std::string url_;
  Sink& sink_;
  WatchDecoder decoder_;
  bool streams_initial_events_ = true;
  bool is_absent_ = false;
  Trigger ask_again_;
  std::weak_ptr<Transfer> transfer_;
  bool stopping_ = false;
  bool stopped_ = false;
  Deadline current_until_ = Deadline::min();
  Backoff backoff_{200ms, 10s};
  log::LastError last_error_;
  Counter failures_;
};

}  // namespace ovenbird::kube
