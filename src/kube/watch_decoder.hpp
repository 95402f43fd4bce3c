#pragma once

#include <string>
#include <string_view>

#include "base/json_reader.hpp"
#include "kube/store.hpp"

namespace ovenbird::kube {

// Turns the bytes of lists and watches into calls on a Sink, and remembers where to resume. It does no I/O.
class WatchDecoder {
 public:
  using OnUnreadable = std::function<void(const Head&, std::string_view cause)>;

  // Without `on_unreadable`, an object that cannot be read is logged.
  explicit WatchDecoder(Sink& sink, OnUnreadable on_unreadable = {})
      : sink_(sink), on_unreadable_(std::move(on_unreadable)) {}

  // Where a watch resumes. Empty when the collection has to be listed first.
  const std::string& resource_version() const { return resource_version_; }
  void reset_position() { resource_version_.clear(); }

  // A new watch begins. Without a position it starts with the whole collection, as sendInitialEvents asks.
  void begin_stream();
  // An ERROR event is an ApiError. A line that is malformed or longer than 16 MiB is an Error.
  void feed(std::string_view bytes);

  // One page of a list, in pieces, of which it holds no more than an item at a time.
  void begin_page(bool first);
  void feed_page(std::string_view bytes);
  // Returns the token for the next page, or nothing after the last.
  std::string end_page();
  // begin_page(), feed_page() and end_page() in one.
  std::string read_page(std::string_view page, bool first);

 private:
  void read_event(std::string_view line);
  void read_object(std::string_view type, JsonValue object);
  void read_bookmark(JsonValue object);
  Head upsert(JsonValue object);

  Sink& sink_;
  OnUnreadable on_unreadable_;
  std::string resource_version_;
  std::string partial_line_;
  bool listing_ = false;

  struct Page {
    // The page's text without its items.
    std::string frame;
    std::string item;
    // The brackets that are open.
    std::string open;
    bool in_string = false;
    bool escaped = false;
  };
  Page page_;
};

}  // namespace ovenbird::kube
