// The least that reading a node's watches can cost: watch-floor CA IDENTITY URL...
// It finds each object's name and keeps nothing. It prints the count, its processor time and its peak memory.
//
// With a database's socket in FOLLOW, it then goes on, and sends an empty transaction there for each change.
#include <curl/curl.h>
#include <simdjson.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <string>

namespace {

simdjson::ondemand::parser parser;
long objects = 0;
int unfinished = 0;
int database = -1;

void transact() {
  constexpr std::string_view kNothing = R"({"id":1,"method":"transact","params":["OVN_Northbound"]})";
  std::array<char, 256> reply{};
  if (write(database, kNothing.data(), kNothing.size()) < 0 ||
      read(database, reply.data(), reply.size()) <= 0)
    std::exit(1);
}

void read_event(std::string_view line, std::size_t room) {
  simdjson::ondemand::document event = parser.iterate(line.data(), line.size(), room);
  const std::string_view type = event["type"];
  if (type != "BOOKMARK") {
    objects += std::string_view(event["object"]["metadata"]["name"]).empty() ? 0 : 1;
    if (database >= 0 && (type != "MODIFIED" || line.contains("EndpointSlice"))) transact();
  } else if (line.contains("k8s.io/initial-events-end")) {
    --unfinished;
  }
}

std::size_t on_data(char* data, std::size_t, std::size_t size, void* context) {
  std::string& pending = *static_cast<std::string*>(context);
  pending.append(data, size).reserve(pending.size() + simdjson::SIMDJSON_PADDING);
  std::size_t start = 0;
  for (auto end = pending.find('\n'); end != std::string::npos; end = pending.find('\n', start = end + 1))
    read_event(std::string_view(pending).substr(start, end - start), pending.capacity() - start);
  pending.erase(0, start);
  return size;
}

}  // namespace

int main(int argc, char** argv) {
  CURLM* multi = curl_multi_init();
  std::deque<std::string> buffers;
  for (int at = 3; at < argc; ++at, ++unfinished) {
    CURL* easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, argv[at]);
    curl_easy_setopt(easy, CURLOPT_CAINFO, argv[1]);
    curl_easy_setopt(easy, CURLOPT_SSLCERT, argv[2]);
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &buffers.emplace_back());
    curl_multi_add_handle(multi, easy);
  }
  for (int running = 0; unfinished > 0;) {
    curl_multi_perform(multi, &running);
    if (running < argc - 3) return 1;
    if (unfinished > 0) curl_multi_poll(multi, nullptr, 0, 1000, nullptr);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld %f %ld\n", objects, static_cast<double>(std::clock()) / CLOCKS_PER_SEC, usage.ru_maxrss);

  const char* path = std::getenv("FOLLOW");
  if (path == nullptr) return 0;
  sockaddr_un address{.sun_family = AF_UNIX};
  std::snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  database = socket(AF_UNIX, SOCK_STREAM, 0);
  if (connect(database, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return 1;
  std::fflush(stdout);
  for (int running = argc - 3; running == argc - 3; curl_multi_perform(multi, &running))
    curl_multi_poll(multi, nullptr, 0, 60000, nullptr);
  return 1;
}
