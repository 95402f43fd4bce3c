#pragma once

#include <chrono>
#include <map>
#include <string>

namespace prometheus {
class Counter;
template <class T>
class Family;
class Gauge;
class Histogram;
}  // namespace prometheus

namespace ovenbird {

// One series of a Prometheus counter. Counters with the same name and labels are the same series.
class Counter {
 public:
  Counter(const std::string& name, const std::string& help, const std::map<std::string, std::string>& labels);

  void increment(std::uint64_t by = 1);
  // Takes the series out of the metrics. Nothing may use it afterwards.
  void remove();

 private:
  prometheus::Family<prometheus::Counter>* family_;
  prometheus::Counter* counter_;
};

class Gauge {
 public:
  Gauge(const std::string& name, const std::string& help, const std::map<std::string, std::string>& labels);

  void set(std::size_t value);

 private:
  prometheus::Gauge* gauge_;
};

// A histogram of seconds, from half a millisecond to half a minute.
class Timing {
 public:
  Timing(const std::string& name, const std::string& help, const std::map<std::string, std::string>& labels);

  // Records the time since `start`, and returns the present.
  std::chrono::steady_clock::time_point since(std::chrono::steady_clock::time_point start);

 private:
  prometheus::Histogram* histogram_;
};

Counter& error_counter();

// Every metric of the process, in the text exposition format.
std::string render_metrics();

}  // namespace ovenbird
