#pragma once

#include <map>
#include <string>

namespace prometheus {
class Counter;
}

namespace ovenbird {

// One series of a Prometheus counter. Counters with the same name and labels are the same series.
class Counter {
 public:
  Counter(const std::string& name, const std::string& help, const std::map<std::string, std::string>& labels);

  void increment();

 private:
  prometheus::Counter* counter_;
};

// Every metric of the process, in the text exposition format.
std::string render_metrics();

}  // namespace ovenbird
