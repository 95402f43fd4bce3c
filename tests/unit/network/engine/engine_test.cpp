#include <gmock/gmock.h>

#include "network/engine/tables.hpp"

namespace ovenbird::network {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class EngineTest : public testing::Test {
 protected:
  EngineTest() {
    for (const kube::Key& key : {kube::Key{"a", "1"}, {"a", "2"}, {"b", "1"}}) objects.set(key, 0);
  }

  // Adds a stage for each object, and runs it for the first time.
  void start(const Stage::Function& read, Scope scope = Scope::object) {
    const auto run = [this, read](const kube::Key& key, Inputs& in) {
      ran_.push_back(key.str());
      read(key, in);
    };
    engine.add(Phase::translate, run, scope).for_each(objects);
    reruns();
  }

  std::vector<std::string> reruns() {
    engine.run(Phase::translate);
    return std::exchange(ran_, {});
  }

  int wakes = 0;
  Engine engine{[this] { ++wakes; }};
  Stored<int> objects{engine};
  Stored<int> other{engine};

 private:
  std::vector<std::string> ran_;
};

TEST_F(EngineTest, AKeyRunsWhenItComesChangesAndGoes) {
  start([](const kube::Key&, Inputs&) {});
  wakes = 0;
  objects.set({"a", "1"}, 0);
  other.set({"a", "1"}, 1);
  EXPECT_THAT(reruns(), IsEmpty());
  objects.set({"a", "1"}, 1);
  objects.set({"a", "2"}, std::nullopt);
  objects.set({"c", "1"}, 1);
  EXPECT_THAT(reruns(), ElementsAre("a/1", "a/2", "c/1"));
  EXPECT_EQ(wakes, 4);
}

TEST_F(EngineTest, ANamespaceReadRerunsThatNamespace) {
  start([this](const kube::Key& key, Inputs& in) { other.in_namespace(in, key.name_space); });
  other.set({"a", "new"}, 1);
  EXPECT_THAT(reruns(), ElementsAre("a/1", "a/2"));
}

TEST_F(EngineTest, AStageForNamespacesRunsOnceForEach) {
  start([this](const kube::Key& key, Inputs& in) { other.find(in, {key.name_space, "x"}); },
        Scope::name_space);
  objects.set({"a", "1"}, 1);
  objects.set({"a", "2"}, 1);
  other.set({"b", "x"}, 1);
  EXPECT_THAT(reruns(), ElementsAre("a/", "b/"));
}

TEST_F(EngineTest, AnotherKeyIsADependencyOnlyWhileItIsRead) {
  start([this](const kube::Key& key, Inputs& in) {
    if (*objects.find(in, key) == 1) other.find(in, {.name = "absent"});
  });
  objects.set({"b", "1"}, 1);
  reruns();
  other.set({.name = "absent"}, 1);
  EXPECT_THAT(reruns(), ElementsAre("b/1"));
  objects.set({"b", "1"}, 0);
  reruns();
  other.set({.name = "absent"}, 2);
  EXPECT_THAT(reruns(), IsEmpty());
}

TEST_F(EngineTest, ADerivedValueThatStaysTheSameRerunsNothing) {
  Value<bool> is_large(engine);
  start([&](const kube::Key&, Inputs& in) { is_large.get(in); });
  engine.add(Phase::derive, [&](const kube::Key&, Inputs& in) { is_large.set(other.all(in).size() > 1); });
  other.set({.name = "x"}, 1);
  EXPECT_THAT(reruns(), IsEmpty());
  // The derived value comes first, so the object's own change costs no second run.
  other.set({.name = "y"}, 1);
  objects.set({"a", "1"}, 1);
  EXPECT_THAT(reruns(), ElementsAre("a/1", "a/2", "b/1"));
}

TEST_F(EngineTest, AnIndexRerunsTheKeysThatAValueLeavesAndJoins) {
  const Index<int> index(engine, other,
                         [](int value) { return std::vector<kube::Key>{{"a", std::to_string(value)}}; });
  std::map<std::string, std::size_t> found;
  start([&](const kube::Key& key, Inputs& in) { found[key.str()] = index.find(in, key).size(); });
  other.set({.name = "x"}, 1);
  EXPECT_THAT(reruns(), ElementsAre("a/1"));
  other.set({.name = "x"}, 2);
  EXPECT_THAT(reruns(), ElementsAre("a/1", "a/2"));
  EXPECT_EQ(found["a/1"], 0);
  EXPECT_EQ(found["a/2"], 1);
}

TEST_F(EngineTest, ATopicEndsWithItsLastReader) {
  Topics<std::string> topics;
  start([&](const kube::Key& key, Inputs& in) {
    if (objects.find(in, key) != nullptr) topics.read(in, key.name);
  });
  objects.set({"a", "1"}, std::nullopt);
  objects.set({"a", "2"}, std::nullopt);
  reruns();
  ASSERT_EQ(topics.entries.size(), 1);
  topics.entries.at("1").changed();
  EXPECT_THAT(reruns(), ElementsAre("b/1"));
}

}  // namespace
}  // namespace ovenbird::network
