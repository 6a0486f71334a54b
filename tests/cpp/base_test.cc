#include <algorithm>
#include <atomic>
#include <fstream>
#include <numeric>

#include "laketile/base/execution_internal.h"
#include "laketile/base/memory_internal.h"
#include "laketile/base/row_mask_internal.h"
#include "laketile/base/sort_internal.h"
#include "laketile/base/thread_pool_internal.h"
#include "laketile/base/units.h"
#include "support.h"

namespace laketile {
namespace {

TEST(ParseBytes, ReadsSparksUnits) {
  EXPECT_EQ(ParseBytes("1048576"), kMiB);
  EXPECT_EQ(ParseBytes("64m"), 64 * kMiB);
  EXPECT_EQ(ParseBytes(" 1.5 GB"), 1536 * kMiB);
  EXPECT_EQ(ParseBytes("2TiB"), 2 * kTiB);
  for (const char* bad : {"", "m", "-1", "1x", "1mm", "1.2.3", "99999t"})
    EXPECT_EQ(ParseBytes(bad), std::nullopt) << bad;
}

TEST(Text, FoldsCaseAndChecksUtf8BeyondAscii) {
  EXPECT_TRUE(EqualsIgnoreCase("ÄRGER", "ärger"));
  EXPECT_TRUE(IsValidUtf8("näme \xF4\x8F\xBF\xBF"));
  EXPECT_FALSE(IsValidUtf8("n\xC3"));
  EXPECT_FALSE(IsValidUtf8("\xED\xA0\x80"));
}

TEST(Settings, NameTheNearestToAnUnknownOne) {
  EXPECT_THAT([] { Settings().Set("laketile.clustering.layot", "tiles"); },
              FailsWith(ErrorCode::kInvalidOption, "The nearest is laketile.clustering.layout"));
}

template <class T>
void ExpectStableOrder(const std::vector<T>& values) {
  std::vector<uint32_t> expected(values.size());
  std::ranges::iota(expected, 0);
  std::ranges::stable_sort(expected, {}, [&](uint32_t i) { return values[i]; });
  EXPECT_TRUE(std::ranges::equal(SortedOrder(std::span<const T>(values)), expected));
}

TEST(SortedOrder, AgreesWithAStableSort) {
  auto random = Seeded(1);
  for (unsigned round = 0; round < 64; ++round) {
    std::vector<int64_t> numbers(random() % 500);
    for (int64_t& number : numbers) number = static_cast<int64_t>(random() >> round) - 5;
    ExpectStableOrder(numbers);

    std::vector<std::string> texts(numbers.size(), std::string(round % 16, 'p'));
    for (std::string& text : texts) {
      while (random() % 4 != 0) text += std::string_view("\0a\xFF", 3)[random() % 3];
    }
    ExpectStableOrder(std::vector<std::string_view>(texts.begin(), texts.end()));
  }
}

TEST(ThreadPool, RunsEachItemOfNestedLoopsOnce) {
  ThreadPool pool(4);
  std::vector<std::atomic<int>> runs(900);
  pool.ForEach(30, [&](size_t outer) {
    pool.ForEach(30, [&](size_t inner) { ++runs[(outer * 30) + inner]; });
  });
  for (const std::atomic<int>& count : runs) ASSERT_EQ(count, 1);
}

TEST(ThreadPool, PassesOnAFailureOnceNoItemIsRunning) {
  ThreadPool pool(4);
  std::atomic<int> running = 0;
  const auto body = [&](size_t item) {
    if (item == 20) throw Error(ErrorCode::kIo, "item 20");
    ++running;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    --running;
  };
  EXPECT_THAT([&] { pool.ForEach(100, body); }, FailsWith(ErrorCode::kIo, "item 20"));
  EXPECT_EQ(running, 0);
}

TEST(Execution, TakesOnlyTheThreadsThatItsMemoryCanFeed) {
  EXPECT_EQ(Execution({.threads = 64, .memory_limit_bytes = kGiB}).threads(), 8);
  EXPECT_EQ(Execution({.threads = 64, .memory_limit_bytes = 64 * kMiB}).threads(), 1);
}

ContainerLimits LimitsWith(const std::map<std::string, std::string>& files) {
  const ScratchDirectory root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text;
  }
  return ReadContainerLimits(root.path());
}

TEST(ContainerLimits, AreTheTightestOfAGroupAndItsAncestors) {
  EXPECT_THAT(LimitsWith({{"proc/self/cgroup", "0::/pod/job\n"},
                          {"sys/fs/cgroup/pod/memory.max", "1000\n"},
                          {"sys/fs/cgroup/pod/job/memory.max", "max\n"},
                          {"sys/fs/cgroup/pod/job/cpu.max", "150000 100000\n"}}),
              FieldsAre(1000, 2));
  EXPECT_THAT(LimitsWith({{"proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/job\n"},
                          {"sys/fs/cgroup/memory/memory.limit_in_bytes", "500\n"},
                          {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"}}),
              FieldsAre(500, std::nullopt));
}

TEST(ParseMillis, ReadsOurSpellingAndDeltas) {
  for (const char* week : {"168h", "7d", " 7 Days", "interval 1 week", "INTERVAL '6' day 24 hours"})
    EXPECT_EQ(ParseMillis(week), 7 * kMillisPerDay) << week;
  EXPECT_EQ(ParseMillis("0"), 0);
  for (const char* bad :
       {"", "168", "interval", "-1h", "1 month", "h", "1h 2", "99999999999 weeks"})
    EXPECT_EQ(ParseMillis(bad), std::nullopt) << bad;
}

std::vector<size_t> LiveRows(const RowMask& mask, size_t begin, size_t end) {
  std::vector<size_t> rows;
  mask.ForEachLiveRun(begin, end, [&](size_t first, size_t count) {
    while (count-- > 0) rows.push_back(first++);
  });
  return rows;
}

void CheckRandomMask(uint64_t percent) {
  auto random = Seeded(percent);
  constexpr size_t kRows = 300;
  RowMask mask(kRows);
  std::vector<size_t> live;
  const size_t begin = random() % 100;
  const size_t end = kRows - (random() % 100);
  for (size_t row = 0; row < kRows; ++row) {
    const bool deleted = random() % 100 < percent;
    if (deleted) mask.Delete(row);
    if (!deleted) live.push_back(row);
  }
  std::erase_if(live, [&](size_t row) { return row < begin || row >= end; });
  EXPECT_EQ(LiveRows(mask, begin, end), live);
  EXPECT_EQ(mask.CountLive(begin, end), live.size());
  EXPECT_EQ(mask.Advance(begin, live.size()), live.empty() ? begin : live.back() + 1);
}

TEST(RowMask, AgreesWithAListOfRows) {
  for (const uint64_t percent : {0U, 3U, 50U, 97U, 100U}) CheckRandomMask(percent);
}

}  // namespace
}  // namespace laketile
