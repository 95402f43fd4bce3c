#include "base/stream.hpp"

#include <sys/stat.h>
#include <sys/un.h>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

#include "base/error.hpp"

namespace ovenbird {
namespace {

using Generic = asio::generic::stream_protocol;
using boost::system::error_code;

auto into(error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

Generic::endpoint unix_endpoint(const std::string& path) {
  if (path.size() >= sizeof(sockaddr_un::sun_path)) fail("the path {} is too long for a socket", path);
  return asio::local::stream_protocol::endpoint(path);
}

Task<> connect_to(Generic::socket& socket, Generic::endpoint endpoint, std::string name) {
  error_code error;
  co_await socket.async_connect(endpoint, into(error));
  if (error) fail("cannot connect to {}: {}", name, error.message());
}

Fd receive_descriptor(int socket) {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) < 0) fail_errno("the connection broke");
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  int fd = -1;
  if (header != nullptr && header->cmsg_type == SCM_RIGHTS) std::memcpy(&fd, CMSG_DATA(header), sizeof fd);
  return Fd(fd);
}

Task<> keep_watching(asio::posix::stream_descriptor descriptor, std::function<void()> on_readable) {
  for (;;) {
    error_code left_to_the_reader;
    co_await descriptor.async_wait(asio::posix::stream_descriptor::wait_read, into(left_to_the_reader));
    on_readable();
  }
}

}  // namespace

struct Stream::State {
  explicit State(asio::io_context& context) : socket(context), timer(context) {}

  void close() {
    error_code ignored;
    std::ignore = socket.close(ignored);
  }

  Generic::socket socket;
  asio::steady_timer timer;
  std::array<char, 65536> buffer;
};

Stream::Stream(Loop& loop) : state_(std::make_shared<State>(loop.context())) {}
Stream::Stream(Stream&&) noexcept = default;
Stream::~Stream() = default;

Task<> Stream::connect(std::string unix_path) {
  const Generic::endpoint endpoint = unix_endpoint(unix_path);
  return connect_to(state_->socket, endpoint, std::move(unix_path));
}

Task<> Stream::connect(SocketAddress address) {
  const asio::ip::tcp::endpoint endpoint(asio::ip::make_address(address.address.str()), address.port);
  return connect_to(state_->socket, endpoint, address.str());
}

Task<> Stream::connect_udp(SocketAddress address) {
  const int family = by_family(address.family(), AF_INET, AF_INET6);
  const int fd = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (fd < 0) fail_errno("cannot open a socket");
  state_->socket.assign(Generic(family, IPPROTO_UDP), fd);
  return connect(address);
}

Task<std::string_view> Stream::read() {
  error_code error;
  const std::size_t count =
      co_await state_->socket.async_read_some(asio::buffer(state_->buffer), into(error));
  if (error && error != asio::error::eof) fail("the connection broke: {}", error.message());
  co_return std::string_view(state_->buffer.data(), count);
}

Task<Fd> Stream::read_descriptor() {
  error_code error;
  co_await state_->socket.async_wait(Generic::socket::wait_read, into(error));
  if (error) fail("the connection broke: {}", error.message());
  co_return receive_descriptor(state_->socket.native_handle());
}

Task<> Stream::write(std::string data) {
  error_code error;
  co_await asio::async_write(state_->socket, asio::buffer(data), into(error));
  if (error) fail("the connection broke: {}", error.message());
}

void Stream::close() { state_->close(); }

void Stream::close_at(Deadline deadline) {
  state_->timer.expires_at(deadline);
  state_->timer.async_wait([weak = std::weak_ptr(state_)](error_code cancelled) {
    if (const auto state = weak.lock(); state && !cancelled && state->timer.expiry() <= Clock::now())
      state->close();
  });
}

struct UnixListener::State {
  Loop& loop;
  asio::basic_socket_acceptor<Generic> acceptor{loop.context()};
};

UnixListener::UnixListener(Loop& loop, const std::string& path) : state_(std::make_unique<State>(loop)) {
  const Generic::endpoint endpoint = unix_endpoint(path);
  unlink(path.c_str());
  try {
    state_->acceptor.open(endpoint.protocol());
    state_->acceptor.bind(endpoint);
    // Nobody can connect before listen(), so the mode holds from the first connection.
    if (chmod(path.c_str(), 0600) != 0) fail_errno("cannot restrict {}", path);
    state_->acceptor.listen();
  } catch (const boost::system::system_error& error) {
    fail("cannot listen on {}: {}", path, error.code().message());
  }
}

UnixListener::~UnixListener() = default;

Task<Stream> UnixListener::accept() {
  for (;;) {
    Stream stream(state_->loop);
    error_code error;
    co_await state_->acceptor.async_accept(stream.state_->socket, into(error));
    if (!error) co_return std::move(stream);
    // Probably out of descriptors, which finished requests will free.
    co_await state_->loop.sleep(100ms);
  }
}

void watch_descriptor(Loop& loop, int fd, std::function<void()> on_readable) {
  loop.spawn(keep_watching({loop.context(), fcntl(fd, F_DUPFD_CLOEXEC, 0)}, std::move(on_readable)));
}

}  // namespace ovenbird
