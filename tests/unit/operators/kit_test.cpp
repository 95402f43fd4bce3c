#include <gtest/gtest.h>

#include <boost/json/parse.hpp>

#include "operators/kit/drift.hpp"
#include "operators/kit/pods.hpp"
#include "operators/kit/queue.hpp"
#include "operators/kit/status.hpp"
#include "operators/kit/takeover.hpp"

namespace ovenbird::operators {
namespace {

bool covered(const char* live, const char* wanted) { return covers(json::parse(live), json::parse(wanted)); }

TEST(Drift, WhatTheServerAddsDropsOrRespellsIsNone) {
  EXPECT_TRUE(covered(R"({"a": [{"b": 1, "default": 2}], "status": {}})", R"({"a": [{"b": 1}]})"));
  EXPECT_TRUE(
      covered("{}", R"({"readOnly": false, "initialDelaySeconds": 0, "value": "", "d": [], "data": {}})"));
  EXPECT_TRUE(covered(R"({"limits": {"cpu": "500m", "memory": "1Gi", "x": "2"}})",
                      R"({"limits": {"cpu": "0.5", "memory": "1024Mi", "x": 2}})"));
}

TEST(Drift, AChangedOrMissingValueIs) {
  EXPECT_FALSE(covered(R"({"a": true})", R"({"a": false})"));
  EXPECT_FALSE(covered("{}", R"({"a": {"b": 1}})"));
  EXPECT_FALSE(covered(R"({"a": [1, 2]})", R"({"a": [1]})"));
  EXPECT_FALSE(covered(R"({"a": [2, 1]})", R"({"a": [1, 2]})"));
  EXPECT_FALSE(covered(R"({"selector": {"a": "b", "c": "d"}})", R"({"selector": {"a": "b"}})"));
  EXPECT_FALSE(covered(R"({"limits": {"memory": "1G"}})", R"({"limits": {"memory": "1Gi"}})"));
  EXPECT_FALSE(covered(R"({"data": {"a": "1000m"}})", R"({"data": {"a": "1"}})"));
}

TEST(Drift, SoIsAMissingValueThatIsFalseZeroOrEmptyAndMeansSomething) {
  for (const char* wanted :
       {R"({"allowPrivilegeEscalation": false})", R"({"automountServiceAccountToken": false})",
        R"({"runAsUser": 0})", R"({"maxUnavailable": 0})", R"({"namespaceSelector": {}})"}) {
    EXPECT_FALSE(covered("{}", wanted)) << wanted;
  }
  EXPECT_FALSE(covered(R"({"labels": {}})", R"({"labels": {"a": ""}})"));
}

TEST(Takeover, CobaltCoresFieldsJoinOursAndNobodyElsesDo) {
  const auto taken_over = [](const std::string& entries) {
    return taken_over_fields(Document(json::parse(R"({"metadata": {"managedFields": [)" + entries + "]}}")),
                             "ours");
  };
  const std::string others = R"({"manager": "ours", "operation": "Update", "fieldsV1": {"f:u": {}}},
      {"manager": "cobaltcore-operator", "subresource": "status", "fieldsV1": {"f:status": {}}})";
  const std::string ours =
      R"({"manager": "ours", "operation": "Apply", "fieldsV1": {"f:a": {"f:b": {}}, "f:c": {}}})";
  EXPECT_EQ(taken_over(others + "," + ours), std::nullopt);
  EXPECT_EQ(taken_over(others + "," + ours + R"(, {"manager": "cobaltcore-operator", "operation": "Apply",
                "fieldsV1": {"f:a": {"f:d": {}}, "f:c": {"f:e": {}}}})"),
            json::parse("[" + others + R"(, {"manager": "ours", "operation": "Apply",
                "fieldsV1": {"f:a": {"f:b": {}, "f:d": {}}, "f:c": {".": {}, "f:e": {}}}}])")
                .as_array());
}

TEST(Queue, HoldsAKeyOnceWithItsEarliestTime) {
  const Deadline start = Clock::now();
  const kube::Key one{"n", "one"};
  const kube::Key two{"n", "two"};
  Queue queue;
  queue.add(one, start + 5s);
  queue.add(two, start + 2s);
  queue.add(one, start + 1s);
  queue.add(two, start + 9s);
  EXPECT_EQ(queue.take(start), std::nullopt);
  EXPECT_EQ(queue.count_due(start + 2s), 2U);
  EXPECT_EQ(queue.take(start + 2s), one);
  EXPECT_EQ(queue.take(start + 2s), two);
  EXPECT_EQ(queue.next_due(), kNever);
}

TEST(Status, AStepThatWasNotReachedKeepsItsConditionAndDeniesReady) {
  const KindDefinition definition{.kind = &kCentrals, .conditions = {"First", "Second"}};
  const auto resource = [](int generation, const json::object& status) {
    return Document(json::object{{"metadata", json::object{{"generation", generation}}}, {"status", status}});
  };
  const Timestamp then(std::chrono::hours(1));
  std::vector<Step> steps{{.condition = "First", .holds = true}, {.condition = "Second", .holds = true}};
  const json::object first = status_after(definition, resource(1, {}), steps, then);
  EXPECT_TRUE(resource(1, first).is("Ready"));

  steps.pop_back();
  steps[0].status = first;
  const Document second = resource(2, status_after(definition, resource(2, first), steps, then + 1h));
  EXPECT_FALSE(second.is("Ready"));
  EXPECT_EQ(second.condition("Ready")["lastTransitionTime"].text(), "1970-01-01T02:00:00Z");
  EXPECT_EQ(second.condition("First")["lastTransitionTime"].text(), "1970-01-01T01:00:00Z");
  EXPECT_EQ(second.condition("First")["observedGeneration"].number(), 2);
  EXPECT_EQ(second.condition("Second")["observedGeneration"].number(), 1);
}

TEST(Status, TheLastStepOfAConditionDecides) {
  const KindDefinition definition{.kind = &kCentrals, .conditions = {"First", "Second"}};
  const std::vector<Step> steps{{.condition = "First", .message = "early"},
                                {.condition = "Second", .message = "other"},
                                {.condition = "First", .message = "late"}};
  const Document after(json::object{{"status", status_after(definition, {}, steps, {})}});
  EXPECT_EQ(after.condition("Ready")["message"].text(), "First: late");
}

TEST(Status, ReadyNamesAnOutageBeforeAFaultAndAFaultBeforeAWait) {
  const KindDefinition definition{.kind = &kCentrals};
  std::vector<Step> steps{{.condition = "Waiting", .message = "m"},
                          {.condition = "Faulty", .message = "m", .events = {{true, "Reason", "m"}}},
                          {.condition = "Down", .message = "m", .is_outage = true}};
  for (const char* wanted : {"Down: m", "Faulty: m", "Waiting: m"}) {
    EXPECT_EQ(Document(json::object{{"status", status_after(definition, {}, steps, {})}}).message_of("Ready"),
              wanted);
    steps.pop_back();
  }
}

TEST(Container, DefaultsApplyToEachResourceThatIsLeftOut) {
  Container container("c", {}, {"true"});
  container.resources(Document(json::parse(R"({"limits": {"cpu": "10m"}})")), {"70m", "1Gi", true});
  EXPECT_EQ(container.fields["resources"],
            json::parse(R"({"limits": {"cpu": "10m", "memory": "1Gi"}, "requests": {"memory": "1Gi"}})"));
}

}  // namespace
}  // namespace ovenbird::operators
