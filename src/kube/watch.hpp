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
  Duration patience = 90s;
  int page_size = 250;
};

// Keeps a Sink equal to a collection for as long as the loop runs, through every kind of failure.
class Watch {
 public:
  Watch(Client& client, const Resource& resource, Sink& sink, WatchOptions options = {});

  // Why the watch is not running, or nothing.
  const std::string& trouble() const { return trouble_.cause(); }
  // Why its sink may be out of date, or nothing. Listing again is no trouble, but it takes time.
  std::string lag() const;

 private:
  Task<> run();
  Task<> list();
  Task<> follow();
  Duration on_refusal(const ApiError& error);

  Client& client_;
  WatchOptions options_;
  std::string url_;
  WatchDecoder decoder_;
  bool streams_initial_events_ = true;
  Backoff backoff_{200ms, 10s};
  log::Trouble trouble_;
  Counter failures_;
};

}  // namespace ovenbird::kube
