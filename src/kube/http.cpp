#include "kube/http.hpp"

#include <curl/curl.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <map>
#include <set>

#include "base/containers.hpp"
#include "base/error.hpp"

namespace ovenbird::kube {
namespace {

using Descriptor = asio::posix::stream_descriptor;

// One of libcurl's sockets, which it opens and closes itself.
struct Socket {
  explicit Socket(asio::io_context& context) : descriptor(context) {}
  ~Socket() { descriptor.release(); }

  Descriptor descriptor;
  int wanted = 0;  // CURL_POLL_IN and CURL_POLL_OUT
  int awaited = 0;
};

using StringList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

void add_line(StringList& list, const std::string& line) {
  list.reset(curl_slist_append(list.release(), line.c_str()));
}

void set_pem(CURL* easy, const Pem& pem, CURLoption data_option, CURLoption path_option) {
  if (!pem.data.empty()) {
    curl_blob blob{const_cast<char*>(pem.data.data()), pem.data.size(), CURL_BLOB_COPY};
    curl_easy_setopt(easy, data_option, &blob);
  } else if (!pem.path.empty()) {
    curl_easy_setopt(easy, path_option, pem.path.c_str());
  }
}

// To have the certificate checked against another name, the URL carries that name and libcurl is told to
// connect to the real host in its place.
std::string url_for_name(const Server& server, StringList& connect_to) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    if (curl_url_get(url.get(), which, &text, 0) != CURLUE_OK) fail("{} is not a valid URL", server.url);
    const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
    return std::string(text);
  };
  curl_url_set(url.get(), CURLUPART_URL, server.url.c_str(), 0);
  add_line(connect_to, "::" + part(CURLUPART_HOST) + ":");
  const std::string& name = server.tls_name;
  if (curl_url_set(url.get(), CURLUPART_HOST, (name.contains(':') ? "[" + name + "]" : name).c_str(), 0) !=
      CURLUE_OK) {
    fail("tls-server-name {} is not a host name", name);
  }
  std::string renamed = part(CURLUPART_URL);
  if (renamed.ends_with('/')) renamed.pop_back();
  return renamed;
}

}  // namespace

struct Http::State : std::enable_shared_from_this<State> {
  State(Loop& owner, Server target) : loop(owner), server(std::move(target)), timer(loop.context()) {
    open();
  }
  ~State() { curl_multi_cleanup(multi); }

  void open();
  void disconnect(const std::string& reason);
  void act(curl_socket_t fd, int events);
  void await(curl_socket_t fd);
  void finish(Transfer::State& transfer, std::string failure);
  static int on_socket(CURL* easy, curl_socket_t fd, int what, void* self, void* socket_data);
  static int on_timer(CURLM* multi, long milliseconds, void* self);

  Loop& loop;
  Server server;
  asio::steady_timer timer;
  CURLM* multi = nullptr;
  std::map<curl_socket_t, std::shared_ptr<Socket>> sockets;
  std::set<Transfer::State*> transfers;
};

struct Transfer::State {
  Task<> wait(std::function<bool()> has_news);

  std::shared_ptr<Http::State> http;
  Duration timeout;
  Signal progress{http->loop};
  StringList headers{nullptr, curl_slist_free_all};
  StringList connect_to{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
  std::string received;
  bool finished = false;
  std::string failure;
  std::array<char, CURL_ERROR_SIZE> detail{};
};

void Http::State::open() {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  multi = curl_multi_init();
  curl_multi_setopt(multi, CURLMOPT_MAX_CONCURRENT_STREAMS, server.requests_per_connection);
  curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(multi, CURLMOPT_TIMERDATA, this);
}

void Http::State::disconnect(const std::string& reason) {
  while (!transfers.empty()) finish(**transfers.begin(), reason);
  curl_multi_cleanup(multi);
  sockets.clear();
  open();
}

void Http::State::finish(Transfer::State& transfer, std::string failure) {
  if (transfers.erase(&transfer) == 0) return;
  curl_multi_remove_handle(multi, transfer.easy.get());
  transfer.finished = true;
  transfer.failure = std::move(failure);
  transfer.progress.notify();
}

void Http::State::act(curl_socket_t fd, int events) {
  int count = 0;
  curl_multi_socket_action(multi, fd, events, &count);
  while (const CURLMsg* message = curl_multi_info_read(multi, &count)) {
    Transfer::State* transfer = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
    const CURLcode result = message->data.result;
    std::string failure;
    if (result != CURLE_OK) {
      // The detail of a failed connect has a time in it, which would make each retry a new message in the
      // log.
      const bool detailed = transfer->detail[0] != '\0' && result != CURLE_COULDNT_CONNECT;
      failure = detailed ? transfer->detail.data() : curl_easy_strerror(result);
    }
    finish(*transfer, std::move(failure));
  }
}

void Http::State::await(curl_socket_t fd) {
  const auto* found = lookup(sockets, fd);
  if (found == nullptr) return;
  Socket& socket = **found;
  for (const int direction : {CURL_POLL_IN, CURL_POLL_OUT}) {
    if ((socket.wanted & direction) == 0 || (socket.awaited & direction) != 0) continue;
    socket.awaited |= direction;
    const bool reading = direction == CURL_POLL_IN;
    socket.descriptor.async_wait(
        reading ? Descriptor::wait_read : Descriptor::wait_write,
        [this, fd, direction, reading, weak = std::weak_ptr(*found)](boost::system::error_code) {
          if (weak.expired()) return;
          weak.lock()->awaited &= ~direction;
          act(fd, reading ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
          await(fd);
        });
  }
}

int Http::State::on_socket(CURL* /*easy*/, curl_socket_t fd, int what, void* self, void* /*socket_data*/) {
  auto& state = *static_cast<State*>(self);
  if (what == CURL_POLL_REMOVE) {
    state.sockets.erase(fd);
    return 0;
  }
  auto& socket = state.sockets[fd];
  if (!socket) {
    socket = std::make_shared<Socket>(state.loop.context());
    // During shutdown the loop refuses sockets, and libcurl offers one again for each remaining transfer.
    if (boost::system::error_code refused; socket->descriptor.assign(fd, refused)) {
      state.sockets.erase(fd);
      return -1;
    }
  }
  socket->wanted = what;
  state.await(fd);
  return 0;
}

int Http::State::on_timer(CURLM* /*multi*/, long milliseconds, void* self) {
  auto& state = *static_cast<State*>(self);
  state.timer.cancel();
  if (milliseconds < 0) return 0;
  const auto expire = [weak = state.weak_from_this()](boost::system::error_code cancelled = {}) {
    if (const auto alive = weak.lock(); alive && !cancelled) alive->act(CURL_SOCKET_TIMEOUT, 0);
  };
  // Most timeouts are zero, and arming a timer would cost more than the work.
  if (milliseconds == 0) {
    asio::post(state.loop.context(), expire);
    return 0;
  }
  state.timer.expires_after(std::chrono::milliseconds(milliseconds));
  state.timer.async_wait(expire);
  return 0;
}

Http::Http(Loop& loop, Server server) : state_(std::make_shared<State>(loop, std::move(server))) {}

Http::~Http() = default;

void Http::disconnect(const std::string& reason) { state_->disconnect(reason); }

Transfer::Transfer(Http& http, const Request& request, const Identity& identity,
                   const std::vector<std::string>& headers)
    : state_(std::make_unique<State>(http.state_, request.timeout)) {
  State& state = *state_;
  const Server& server = state.http->server;
  CURL* easy = state.easy.get();

  const std::string base = server.tls_name.empty() ? server.url : url_for_name(server, state.connect_to);
  curl_easy_setopt(easy, CURLOPT_URL, (base + request.path).c_str());
  curl_easy_setopt(easy, CURLOPT_CONNECT_TO, state.connect_to.get());
  curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (!server.proxy.empty()) curl_easy_setopt(easy, CURLOPT_PROXY, server.proxy.c_str());

  add_line(state.headers, "Accept: application/json");
  add_line(state.headers, "Expect:");
  if (!identity.token.empty()) add_line(state.headers, "Authorization: Bearer " + identity.token);
  for (const std::string& header : headers) add_line(state.headers, header);
  if (!request.body.empty()) {
    add_line(state.headers, "Content-Type: " + request.content_type);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request.body.c_str());
  }
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, state.headers.get());
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "ovenbird");

  curl_easy_setopt(easy, CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  if (server.skip_verification) {
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
  } else if (!server.authority.empty()) {
    // The cluster's authority replaces the system's, it does not add to them.
    curl_easy_setopt(easy, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    curl_easy_setopt(easy, CURLOPT_CAINFO, static_cast<const char*>(nullptr));
    curl_easy_setopt(easy, CURLOPT_CA_CACHE_TIMEOUT, 0L);
    set_pem(easy, server.authority, CURLOPT_CAINFO_BLOB, CURLOPT_CAINFO);
  }
  set_pem(easy, identity.certificate, CURLOPT_SSLCERT_BLOB, CURLOPT_SSLCERT);
  set_pem(easy, identity.key, CURLOPT_SSLKEY_BLOB, CURLOPT_SSLKEY);

  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_PIPEWAIT, 1L);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, 10L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, 3L);
  curl_easy_setopt(easy, CURLOPT_PRIVATE, &state);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, state.detail.data());
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &state);
  const curl_write_callback on_data = [](char* data, std::size_t, std::size_t size, void* self) {
    auto& transfer = *static_cast<State*>(self);
    if (transfer.received.empty()) transfer.progress.notify();
    transfer.received.append(data, size);
    return size;
  };
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_data);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, &state);
  const curl_write_callback on_header = [](char*, std::size_t, std::size_t size, void* self) {
    static_cast<State*>(self)->progress.notify();
    return size;
  };
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);

  if (const CURLMcode code = curl_multi_add_handle(state.http->multi, easy); code != CURLM_OK) {
    fail("libcurl: {}", curl_multi_strerror(code));
  }
  state.http->transfers.insert(&state);
}

Transfer::~Transfer() { state_->http->finish(*state_, {}); }

void Transfer::cancel() { state_->http->finish(*state_, "cancelled"); }

Task<> Transfer::State::wait(std::function<bool()> has_news) {
  const bool heard = co_await progress.until([&] { return finished || has_news(); }, after(timeout));
  // Requests share an HTTP/2 connection, so the next one would wait on the same dead socket.
  if (!heard) http->disconnect("the connection went silent");
}

Task<> Transfer::start() {
  return state_->wait([this] { return status() >= 200; });
}

Task<std::string> Transfer::read() {
  State& state = *state_;
  co_await state.wait([&] { return !state.received.empty(); });
  if (state.received.empty() && !state.failure.empty()) fail("{}: {}", state.http->server.url, state.failure);
  co_return std::exchange(state.received, {});
}

int Transfer::status() const {
  long status = 0;
  curl_easy_getinfo(state_->easy.get(), CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

std::string Transfer::header(const char* name) const {
  curl_header* found = nullptr;
  return curl_easy_header(state_->easy.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value
                                                                                              : "";
}

Duration Transfer::retry_after() const {
  curl_off_t seconds = 0;
  curl_easy_getinfo(state_->easy.get(), CURLINFO_RETRY_AFTER, &seconds);
  return std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, 60));
}

}  // namespace ovenbird::kube
