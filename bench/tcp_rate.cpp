// tcp-rate throughput|connections CLIENT_NETNS SERVER_NETNS ADDRESS. It serves port 5201 in one network
// namespace, and connects to that port of ADDRESS from the other. It prints one connection's Mbit/s, or how
// many connections it makes in a second, one after the other.
#include <fcntl.h>
#include <sched.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <future>
#include <iostream>

namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using Clock = std::chrono::steady_clock;

constexpr std::uint16_t kPort = 5201;
constexpr std::chrono::seconds kDuration(3);

void enter(const char* path) {
  const int name_space = ::open(path, O_RDONLY | O_CLOEXEC);
  if (::setns(name_space, CLONE_NEWNET) != 0) throw std::system_error(errno, std::system_category(), path);
  ::close(name_space);
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double throughput(tcp::acceptor& server, const tcp::endpoint& target) {
  tcp::socket out(server.get_executor());
  out.connect(target);
  tcp::socket in = server.accept();
  const Clock::time_point start = Clock::now();
  auto sending = std::async(std::launch::async, [&] {
    const std::vector<char> block(1 << 18);
    while (Clock::now() < start + kDuration) asio::write(out, asio::buffer(block));
    out.shutdown(tcp::socket::shutdown_send);
  });
  std::vector<char> block(1 << 20);
  std::size_t bytes = 0;
  for (boost::system::error_code end; !end;) bytes += in.read_some(asio::buffer(block), end);
  sending.get();
  return 8e-6 * static_cast<double>(bytes) / seconds_since(start);
}

double connections(tcp::acceptor& server, const tcp::endpoint& target) {
  const Clock::time_point start = Clock::now();
  int count = 0;
  for (; Clock::now() < start + kDuration; ++count) {
    tcp::socket client(server.get_executor());
    client.connect(target);
    const tcp::socket accepted = server.accept();
    // It ends with a reset: ports in TIME_WAIT would slow the kernel's search for one.
    client.set_option(tcp::socket::linger(true, 0));
    client.close();
  }
  return count / seconds_since(start);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("give a measure, two network namespaces and an address");
  asio::io_context context;
  const tcp::endpoint target(asio::ip::make_address(argv[4]), kPort);
  enter(argv[3]);
  tcp::acceptor server(context, {target.protocol(), kPort});
  enter(argv[2]);
  const auto measure = argv[1] == std::string_view("throughput") ? throughput : connections;
  std::cout << measure(server, target) << '\n';
} catch (const std::exception& error) {
  std::cerr << "tcp-rate: " << error.what() << '\n';
  return 1;
}
