#include "kube/watch_decoder.hpp"

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "kube/api_error.hpp"

namespace ovenbird::kube {
namespace {

constexpr std::size_t kLongestEvent = 16 * kMebibyte;

// One for all watches, since its buffers are several times as large as an object.
JsonParser& parser() {
  thread_local JsonParser shared;
  return shared;
}

[[noreturn]] void throw_status(JsonValue status) {
  int code = 500;
  std::string message;
  std::chrono::seconds retry_after{};
  status.fields([&](std::string_view field, JsonValue value) {
    if (field == "code") code = static_cast<int>(value.integer());
    if (field == "message") message = value.text();
    if (field == "details") {
      value.field("retryAfterSeconds", [&](JsonValue seconds) {
        retry_after = std::chrono::seconds(std::clamp<std::int64_t>(seconds.integer(), 0, 60));
      });
    }
  });
  throw ApiError(code, message, retry_after);
}

}  // namespace

void WatchDecoder::begin_stream() {
  partial_line_.clear();
  listing_ = resource_version_.empty();
  if (listing_) sink_.begin_list();
}

void WatchDecoder::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    const std::string_view piece = bytes.substr(0, end);
    if (partial_line_.size() + piece.size() > kLongestEvent) fail("a watch event is larger than 16 MiB");
    if (end == std::string_view::npos) {
      partial_line_ += piece;
      return;
    }
    bytes.remove_prefix(end + 1);
    if (partial_line_.empty()) {
      read_event(piece);
    } else {
      read_event(std::exchange(partial_line_, {}).append(piece));
    }
  }
}

void WatchDecoder::read_event(std::string_view line) {
  if (trim(line).empty()) return;
  std::string type;
  std::string early_object;
  parser().parse(line, [&](JsonValue event) {
    event.fields([&](std::string_view field, JsonValue value) {
      if (field == "type") type = value.text();
      if (field != "object") return;
      if (type.empty()) {
        early_object = value.source();
      } else {
        read_object(type, value);
      }
    });
  });
  if (!early_object.empty())
    parser().parse(early_object, [&](JsonValue object) { read_object(type, object); });
}

void WatchDecoder::read_object(std::string_view type, JsonValue object) {
  Head head;
  if (type == "ADDED" || type == "MODIFIED") {
    head = upsert(object);
  } else if (type == "DELETED") {
    object.field("metadata", [&](JsonValue metadata) {
      metadata.fields([&](std::string_view field, JsonValue value) { head.read(field, value); });
    });
    sink_.erase(head.key);
  } else if (type == "BOOKMARK") {
    read_bookmark(object);
  } else if (type == "ERROR") {
    throw_status(object);
  } else {
    fail("a watch event has the unknown type {}", quote(type));
  }
  // Initial events come in no order, so none of them is a place to resume from.
  if (!listing_ && !head.resource_version.empty()) resource_version_ = std::move(head.resource_version);
}

void WatchDecoder::read_bookmark(JsonValue object) {
  Head head;
  bool ends_list = false;
  object.field("metadata", [&](JsonValue metadata) {
    metadata.fields([&](std::string_view field, JsonValue value) {
      if (head.read(field, value) || field != "annotations") return;
      value.field("k8s.io/initial-events-end", [&](JsonValue flag) { ends_list = flag.text() == "true"; });
    });
  });
  if (listing_ && !ends_list) return;
  resource_version_ = head.resource_version;
  if (std::exchange(listing_, false)) sink_.end_list();
}

Head WatchDecoder::upsert(JsonValue object) {
  Head head;
  try {
    sink_.upsert(object, head);
  } catch (const Error& error) {
    if (head.key.name.empty()) throw;
    sink_.keep(head.key);
    if (on_unreadable_) {
      on_unreadable_(head, error.what());
    } else {
      log::warning("skipping this version of {}, which cannot be read: {}", head.key.str(), error.what());
    }
  }
  return head;
}

std::string WatchDecoder::read_page(std::string_view page, bool first) {
  begin_page(first);
  feed_page(page);
  return end_page();
}

void WatchDecoder::begin_page(bool first) {
  page_ = {};
  if (first) sink_.begin_list();
}

// A list has no array at its top but `items`.
void WatchDecoder::feed_page(std::string_view bytes) {
  const auto in_item = [this] { return page_.open.starts_with("{[{"); };
  std::size_t start = 0;
  const auto keep = [&](std::string& text, std::size_t end) {
    text += bytes.substr(start, end - start);
    start = end;
    if (text.size() > kLongestEvent) fail("an item of a list is larger than 16 MiB");
  };
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const char c = bytes[at];
    if (page_.in_string) {
      page_.in_string = page_.escaped || c != '"';
      page_.escaped = !page_.escaped && c == '\\';
    } else if (c == '"') {
      page_.in_string = true;
    } else if (page_.open == "{[" && (c == ',' || c == '{')) {
      keep(page_.frame, at);
      if (c == ',') ++start;
      if (c == '{') page_.open += c;
    } else if (c == '{' || c == '[') {
      if (page_.open.size() == kLongestEvent) fail("a list is nested too deeply");
      page_.open += c;
    } else if ((c == '}' || c == ']') && !page_.open.empty()) {
      const bool ends_item = page_.open == "{[{";
      page_.open.pop_back();
      if (!ends_item) continue;
      keep(page_.item, at + 1);
      parser().parse(std::exchange(page_.item, {}), [&](JsonValue object) { upsert(object); });
    }
  }
  keep(in_item() ? page_.item : page_.frame, bytes.size());
}

std::string WatchDecoder::end_page() {
  if (!page_.open.empty()) fail("a list breaks off");
  Head head;
  std::string next;
  parser().parse(page_.frame, [&](JsonValue list) {
    list.field("metadata", [&](JsonValue value) {
      value.fields([&](std::string_view name, JsonValue entry) {
        if (!head.read(name, entry) && name == "continue") next = entry.text();
      });
    });
  });
  if (head.resource_version.empty()) fail("a list has no resourceVersion");
  if (next.empty()) {
    resource_version_ = head.resource_version;
    sink_.end_list();
  }
  return next;
}

}  // namespace ovenbird::kube
