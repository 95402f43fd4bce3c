#include "kube/watch.hpp"

#include "base/text.hpp"

namespace ovenbird::kube {

Watch::Watch(Client& client, const Resource& resource, Sink& sink, WatchOptions options)
    : client_(client),
      options_(std::move(options)),
      url_(resource.path(options_.name_space) + "?"),
      sink_(sink),
      decoder_(sink, options_.on_unreadable),
      ask_again_(client.loop()),
      last_error_(fmt::format("watching {}", resource.plural)),
      failures_("ovenbird_watch_failures_total", "Watches and lists that ended in an error.",
                {{"resource", std::string(resource.plural)}}) {
  if (!options_.label_selector.empty()) url_ += "labelSelector=" + url_escape(options_.label_selector) + "&";
  if (!options_.field_selector.empty()) url_ += "fieldSelector=" + url_escape(options_.field_selector) + "&";
  client_.loop().spawn(run());
}

void Watch::stop() {
  stopping_ = true;
  if (const auto transfer = transfer_.lock()) transfer->cancel();
}

std::string Watch::lag() const {
  const std::string_view path = std::string_view(url_).substr(0, url_.find('?'));
  if (!last_error().empty()) return fmt::format("{}: {}", path, last_error());
  return is_absent_ || !decoder_.resource_version().empty() ? "" : fmt::format("{} is being listed", path);
}

Task<> Watch::run() {
  while (!stopping_) {
    const Deadline started = Clock::now();
    Duration asked{};
    bool found_absent = false;
    try {
      if (decoder_.resource_version().empty() && !streams_initial_events_) co_await list();
      co_await follow();
    } catch (const ApiError& error) {
      found_absent = options_.absence_interval && error.status == kNotFound;
      if (!found_absent) asked = on_refusal(error);
    } catch (const Error& error) {
      if (stopping_) break;
      failures_.increment();
      report(error);
    }
    if (found_absent && !stopping_) {
      on_absence(started);
      co_await ask_again_.wait(after(jitter(*options_.absence_interval)));
      continue;
    }
    // Only a watch that lasted counts as a success: a server that accepts and hangs up is not hammered.
    if (Clock::now() - started > 10s) backoff_.reset();
    co_await client_.loop().sleep(std::max(asked, backoff_.next()));
  }
  stopped_ = true;
}

void Watch::on_absence(Deadline asked_at) {
  is_absent_ = true;
  current_until_ = asked_at;
  decoder_.reset_position();
  last_error_.clear();
  sink_.begin_list();
  sink_.end_list();
}

Duration Watch::on_refusal(const ApiError& error) {
  const bool was_initial = decoder_.resource_version().empty() && streams_initial_events_;
  // A server without sendInitialEvents answers 400 or 422, or 500 if its etcd is too old.
  if (was_initial && (error.status == 400 || error.status == 422 || error.status == 500)) {
    log::debug("{} does not send initial events, so it is listed: {}", url_, error.what());
    streams_initial_events_ = false;
    backoff_.reset();
    return {};
  }
  failures_.increment();
  // A resourceVersion can be too old, or after a restore of etcd too new. Both need a new list.
  if (error.status == kGone || std::string_view(error.what()).contains("Too large resource version")) {
    log::debug("{} is listed again: {}", url_, error.what());
    decoder_.reset_position();
  } else {
    report(error);
  }
  return error.retry_after;
}

void Watch::report(const Error& error) {
  if (lag().empty() && !is_absent_) current_until_ = Clock::now();
  last_error_.report(error.what());
}

// A list after the first must not be older than what the sink has.
Task<> Watch::list() {
  std::string token;
  do {
    const std::string from =
        token.empty() && options_.starts_from_cache ? "resourceVersion=0" : "continue=" + url_escape(token);
    const Request request{.path = fmt::format("{}limit={}&{}", url_, options_.page_size, from),
                          .timeout = options_.timeout};
    decoder_.begin_page(token.empty());
    co_await client_.stream(
        request,
        [this](std::string_view bytes) {
          if (stopping_) fail("stopped");
          is_absent_ = false;
          decoder_.feed_page(bytes);
        },
        &transfer_);
    if (stopping_) fail("stopped");
    token = decoder_.end_page();
  } while (!token.empty());
  options_.starts_from_cache = false;
  last_error_.clear();
}

Task<> Watch::follow() {
  const std::string& position = decoder_.resource_version();
  const Request request{
      .path =
          fmt::format("{}watch=true&allowWatchBookmarks=true&timeoutSeconds={}&{}", url_, jitter(600s) / 1s,
                      position.empty() ? "sendInitialEvents=true&resourceVersionMatch=NotOlderThan"
                                       : "resourceVersion=" + url_escape(position)),
      .timeout = options_.timeout};
  decoder_.begin_stream();
  co_await client_.stream(
      request,
      [this](std::string_view bytes) {
        if (stopping_) fail("stopped");
        is_absent_ = false;
        decoder_.feed(bytes);
        // A resumed watch may be silent for a minute, so an accepted request counts as recovered.
        if (decoder_.resource_version().empty()) return;
        options_.starts_from_cache = false;
        last_error_.clear();
      },
      &transfer_);
}

}  // namespace ovenbird::kube
