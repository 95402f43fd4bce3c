#include "base/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace ovenbird {
namespace {

prometheus::Registry& registry() {
  static prometheus::Registry instance;
  return instance;
}

}  // namespace

Counter::Counter(const std::string& name, const std::string& help,
                 const std::map<std::string, std::string>& labels)
    : family_(&prometheus::BuildCounter().Name(name).Help(help).Register(registry())),
      counter_(&family_->Add(labels)) {}

void Counter::increment(std::uint64_t by) { counter_->Increment(static_cast<double>(by)); }

void Counter::remove() { family_->Remove(counter_); }

Gauge::Gauge(const std::string& name, const std::string& help,
             const std::map<std::string, std::string>& labels)
    : gauge_(&prometheus::BuildGauge().Name(name).Help(help).Register(registry()).Add(labels)) {}

void Gauge::set(std::size_t value) { gauge_->Set(static_cast<double>(value)); }

Timing::Timing(const std::string& name, const std::string& help,
               const std::map<std::string, std::string>& labels)
    : histogram_(&prometheus::BuildHistogram()
                      .Name(name)
                      .Help(help)
                      .Register(registry())
                      .Add(labels, prometheus::Histogram::BucketBoundaries{0.0005, 0.001, 0.0025, 0.005, 0.01,
                                                                           0.025, 0.05, 0.1, 0.25, 0.5, 1,
                                                                           2.5, 5, 10, 30})) {}

std::chrono::steady_clock::time_point Timing::since(std::chrono::steady_clock::time_point start) {
  const auto now = std::chrono::steady_clock::now();
  histogram_->Observe(std::chrono::duration<double>(now - start).count());
  return now;
}

Counter& error_counter() {
  static Counter counter("ovenbird_errors_total", "Warnings and errors that were logged.", {});
  return counter;
}

std::string render_metrics() {
  error_counter();
  Gauge("ovenbird_build_info", "Always 1.", {{"version", version()}}).set(1);
  const std::string sizes = read_file("/proc/self/statm");
  Gauge("process_resident_memory_bytes", "Resident memory.", {})
      .set(parse_integer(split(sizes, ' ').at(1), 0, INT32_MAX).value_or(0) * sysconf(_SC_PAGESIZE));
  prometheus::Counter& cpu = prometheus::BuildCounter()
                                 .Name("process_cpu_seconds_total")
                                 .Help("Processor time.")
                                 .Register(registry())
                                 .Add({});
  cpu.Increment(static_cast<double>(std::clock()) / CLOCKS_PER_SEC - cpu.Value());
  return prometheus::TextSerializer().Serialize(registry().Collect());
}

}  // namespace ovenbird
