#include "laketile/base/units.h"
#include "laketile/delta/clustering_internal.h"
#include "laketile/plan/file_filter_internal.h"
#include "laketile/plan/planner_internal.h"
#include "laketile/plan/sizing_internal.h"
#include "support.h"

namespace laketile {
namespace {

DataFile File(std::string path, int64_t mebibytes, StringMap partition = {}, StringMap tags = {}) {
  return {.path = std::move(path),
          .partition_values = std::move(partition),
          .size = mebibytes * kMiB,
          .stats = SharedText(
              R"({"numRecords":100,"minValues":{"x":0,"y":0},"maxValues":{"x":9,"y":9}})"),
          .tags = std::move(tags)};
}

RewritePlan Plan(const Snapshot& table, const OptimizeOptions& options = {},
                 const RunState& run = {}) {
  Execution execution({.threads = 1});
  return DraftOptimize(table, options, std::nullopt, execution, run).Finish();
}

// The inputs of each task, as one word.
std::vector<std::string> Tasks(const Snapshot& table, const OptimizeOptions& options = {}) {
  std::vector<std::string> tasks;
  for (const RewriteTask& task : Plan(table, options).tasks) {
    tasks.emplace_back();
    for (const DataFile& file : task.inputs) tasks.back() += file.path;
  }
  return tasks;
}

Snapshot ByDay(std::vector<DataFile> files) {
  Snapshot table = TableOf({{"day", "integer"}, {"x", "long"}});
  table.metadata.partition_columns = {"day"};
  table.files = std::move(files);
  return table;
}

TEST(DraftOptimize, MergesSmallFilesOnlyWithinAPartition) {
  const Snapshot table = ByDay({File("a", 8, {{"day", "1"}}), File("b", 8, {{"day", "2"}}),
                                File("c", 100, {{"day", "1"}}), File("d", 8, {{"day", "1"}})});
  EXPECT_THAT(Tasks(table), ElementsAre("ad"));
  EXPECT_THAT(Tasks(table, {.where = "day = 2"}), IsEmpty());
}

TEST(DraftOptimize, TakesAnEmptyPartitionValueAsNull) {
  EXPECT_THAT(Tasks(ByDay({File("a", 8, {{"day", ""}}), File("b", 8, {{"day", std::nullopt}})})),
              ElementsAre("ab"));
}

TEST(DraftOptimize, LeavesClusteredFilesAndJoinsTheirCube) {
  Snapshot table = TableOf({{"x", "long"}, {"y", "long"}}, {{"laketile.clusterBy", "x,y"}});
  const StringMap open = ZCube{.id = "open", .keys_json = R"(["y","x"])"}.Tags();
  const StringMap former = ZCube{.id = "former", .keys_json = R"(["x"])"}.Tags();
  table.files = {File("a", 128, {}, open), File("b", 1, {}, open), File("c", 1, {}, former),
                 File("d", 128)};
  EXPECT_THAT(Tasks(table), ElementsAre("bd"));
  EXPECT_THAT(Plan(table).tasks.at(0).tags, IsSupersetOf(open));
  EXPECT_THAT(Tasks(table, {.full = true}), ElementsAre("abcd"));
}

DataFile WithDeleted(DataFile file, int64_t of_hundred) {
  file.deletion_vector = {.cardinality = of_hundred};
  return file;
}

TEST(DraftOptimize, PurgesLargeFilesOneByOneAboveTheDeletedRowsRatio) {
  Snapshot table = TableOf({{"x", "long"}}, {{"laketile.clusterBy", "x"}});
  const StringMap former = ZCube{.id = "former", .keys_json = R"(["y"])"}.Tags();
  table.files = {WithDeleted(File("a", 128, {}, former), 5),
                 WithDeleted(File("b", 128, {}, former), 6)};
  EXPECT_THAT(Tasks(table), ElementsAre("b"));
  EXPECT_EQ(Plan(table).tasks.at(0).tags, former);
}

TEST(DraftOptimize, TakesAFileAsSmallByItsLiveRows) {
  Snapshot table = TableOf({{"x", "long"}});
  table.files = {WithDeleted(File("a", 128), 60), File("b", 1), File("c", 128)};
  EXPECT_THAT(Tasks(table), ElementsAre("ab"));
}

TEST(DraftOptimize, CutsALongCompactionIntoEvenGroups) {
  Snapshot table = TableOf({{"x", "long"}});
  table.files.assign(90, File("a", 50));
  EXPECT_THAT(Tasks(table), ElementsAre(SizeIs(30), SizeIs(30), SizeIs(30)));
}

TEST(DraftOptimize, RoutesAGroupThatHasNoRoomToSpill) {
  Snapshot table = TableOf({{"x", "long"}, {"y", "long"}}, {{"laketile.clusterBy", "x,y"}});
  table.files.assign(100, File("a", 100));
  EXPECT_THAT(Plan(table).routings, IsEmpty());
  const RewritePlan plan = Plan(table, {}, {.room_bytes = 2 * kGiB});
  EXPECT_THAT(plan.routings, ElementsAre(testing::Field(&Routing::cells, 9)));
  EXPECT_THAT(plan.tasks, AllOf(SizeIs(5), Each(testing::Field(&RewriteTask::tags, IsEmpty()))));
}

TEST(FileCountFor, ComesNearestToTheTarget) {
  EXPECT_EQ(FileCountFor(1, 100), 1);
  EXPECT_EQ(FileCountFor(102, 100), 1);
  EXPECT_EQ(FileCountFor(140, 100), 2);
  EXPECT_EQ(FileCountFor(1040, 100), 10);
}

TEST(FindMisfitRuns, TakesTheSmallestSubtreeThatCanBeEvenedOut) {
  const std::vector files = {File("a", 100), File("b", 100), File("c", 140), File("d", 60)};
  EXPECT_THAT(FindMisfitRuns(files, std::vector{1, 0, 1}, 100 * kMiB),
              ElementsAre(FileRun{.begin = 2, .end = 4}));
}

bool MayMatch(const std::string& predicate) {
  DataFile file = File("a", 1, {{"day", "7"}});
  file.stats = SharedText(
      R"({"numRecords":9,"minValues":{"x":10},"maxValues":{"x":20},"nullCount":{"x":0}})");
  return FileFilter(ByDay({}), predicate, {}).MayMatch(file);
}

TEST(FileFilter, RulesOutOnlyWhatCannotMatch) {
  for (const char* yes : {"x = 10", "20 <= x", "x <> 10", "NOT x IN (10, 20)", "x < 0 OR day = 7",
                          "x BETWEEN 20 AND 30", "`DAY` IS NOT NULL"}) {
    EXPECT_TRUE(MayMatch(yes)) << yes;
  }
  for (const char* no : {"x = 9", "20 < x", "day <> 7", "x IS NULL", "x = 10 AND NOT (day >= 7)",
                         "x NOT BETWEEN 10 AND 20"}) {
    EXPECT_FALSE(MayMatch(no)) << no;
  }
}

TEST(FileFilter, NamesTheFaultOfABadPredicate) {
  const auto running = [](const std::string& text) { return [=] { MayMatch(text); }; };
  EXPECT_THAT(running("x = 1 y"), FailsWith(ErrorCode::kInvalidPredicate, "at 'y'"));
  EXPECT_THAT(running("x = 'a'"), FailsWith(ErrorCode::kInvalidPredicate, "type is long"));
  EXPECT_THAT(running("dai = 1"), FailsWith(ErrorCode::kUnknownColumn, "nearest is day"));
  EXPECT_THAT(running(std::string(100'000, '(')),
              FailsWith(ErrorCode::kInvalidPredicate, "at most 100 levels"));
}

}  // namespace
}  // namespace laketile
