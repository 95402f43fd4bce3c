#include "ovsdb/connection.hpp"

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::ovsdb {

Connection::Connection(Loop& loop, Duration probe_interval, Reader on_update, std::function<void()> on_close)
    : loop_(loop),
      probe_interval_(probe_interval),
      on_update_(std::move(on_update)),
      on_close_(std::move(on_close)),
      stream_(loop),
      has_outgoing_(loop),
      progress_(loop) {}

Task<> Connection::open(Remote remote) {
  stream_.close_at(after(probe_interval_));
  co_await std::visit([this](const auto& target) { return stream_.connect(target); }, remote);
  stream_.close_at(kNever);
  loop_.spawn(guard(shared_from_this(), read_messages()));
  loop_.spawn(guard(shared_from_this(), write_messages()));
  loop_.spawn(guard(shared_from_this(), probe()));
}

Task<> Connection::guard(std::shared_ptr<Connection> self, Task<> task) {
  try {
    co_await std::move(task);
  } catch (const Error& error) {
    self->close(error.what());
  }
}

void Connection::close(const std::string& reason) {
  if (!close_reason_.empty()) return;
  close_reason_ = reason;
  stream_.close();
  has_outgoing_.notify();
  progress_.notify();
  on_close_();
}

Task<> Connection::call(std::string_view method, std::string parameters, Reader read_result) {
  const std::int64_t id = ++last_id_;
  const Call& call = calls_[id] = {std::move(read_result)};
  parameters.insert(0, fmt::format(R"({{"id":{},"method":"{}","params":)", id, method)).push_back('}');
  send(std::move(parameters));
  co_await progress_.until([&] { return call.answered || !close_reason_.empty(); });
  const std::string error = call.answered ? call.error : close_reason_;
  calls_.erase(id);
  if (!error.empty()) throw Error(error);
}

void Connection::send(std::string message) {
  outgoing_ = outgoing_.empty() ? std::move(message) : std::move(outgoing_) + message;
  has_outgoing_.notify();
}

Task<> Connection::write_messages() {
  while (close_reason_.empty()) {
    if (outgoing_.empty()) {
      co_await has_outgoing_.wait();
    } else {
      co_await stream_.write(std::exchange(outgoing_, {}));
    }
  }
}

Task<> Connection::read_messages() {
  for (;;) {
    const std::string_view bytes = co_await stream_.read();
    if (!close_reason_.empty()) co_return;
    if (bytes.empty()) fail("the server closed the connection");
    heard_ = true;
    try {
      framer_.feed(bytes, [this](std::string_view message) { dispatch(message); });
    } catch (const Error&) {
      met_unreadable_ = close_reason_.empty();
      throw;
    }
  }
}

Task<> Connection::probe() {
  bool asked = false;
  for (;;) {
    const bool closed =
        co_await progress_.until([this] { return !close_reason_.empty(); }, after(probe_interval_));
    if (closed) co_return;
    const bool quiet = !std::exchange(heard_, false);
    if (quiet && asked) fail("the server does not answer");
    if (quiet) send(R"({"id":0,"method":"echo","params":[]})");
    asked = quiet;
  }
}

void Connection::dispatch(std::string_view message) {
  std::string_view method;
  std::string_view id = "null";
  std::string_view error;
  std::string_view content = "[]";
  split_json(message, [&](std::string_view field, std::string_view value) {
    if (value == "null") return;
    if (field == "method") method = value;
    if (field == "id") id = value;
    if (field == "error") error = value;
    if (field == "params" || field == "result") content = value;
  });

  if (method == R"("echo")") {
    send(fmt::format(R"({{"id":{},"error":null,"result":{}}})", id, content));
  } else if (method == R"("update2")") {
    on_update_(content);
  } else if (method == R"("monitor_canceled")") {
    close("the server cancelled the monitor");
  } else if (Call* call = lookup(calls_, parse_integer(id, 1, last_id_).value_or(0));
             call != nullptr && method.empty()) {
    if (error.empty()) call->read_result(content);
    call->error = error;
    call->answered = true;
    progress_.notify();
  }
}

}  // namespace ovenbird::ovsdb
