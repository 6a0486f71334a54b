#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <set>

#include "laketile/base/text_internal.h"
#include "laketile/delta/vorder_policy_internal.h"
#include "laketile/layout/cells_internal.h"
#include "laketile/ops/spread_internal.h"
#include "laketile/ops/work_internal.h"
#include "laketile/plan/sizing_internal.h"

namespace laketile {
namespace {

// Into about that many parts of equal bytes, none of them empty.
std::vector<std::vector<DataFile>> Batches(std::span<const DataFile> files, int64_t count) {
  const int64_t batch_bytes = CeilDiv(LiveBytes(files) + 1, count);
  std::vector<std::vector<DataFile>> batches(count);
  int64_t before = 0;
  for (const DataFile& file : files) {
    const int64_t bytes = LiveBytes({&file, 1});
    batches[(before + (bytes / 2)) / batch_bytes].push_back(file);
    before += bytes;
  }
  std::erase_if(batches, [](const std::vector<DataFile>& batch) { return batch.empty(); });
  return batches;
}

class Spreader {
 public:
  Spreader(Executors& executors, Operation& operation, const Rewriter& rewriter,
           std::span<const RewriteTask* const> tasks)
      : executors_(&executors), operation_(&operation), rewriter_(&rewriter) {
    int64_t bytes = 0;
    for (const RewriteTask* task : tasks) bytes += LiveBytes(task->inputs);
    for (const RewriteTask* task : tasks) shares_.push_back(Divide(*task, bytes));
    const Snapshot& table = operation.snapshot();
    const RewritePlan& plan = rewriter.plan();
    const Store& store = operation.store();
    context_ = Encode(WorkContext{
        .location = store.is_remote() ? store.location()
                                      : std::filesystem::absolute(store.location()).native(),
        .table = {.protocol = table.protocol, .metadata = table.metadata, .domains = table.domains},
        .settings = operation.settings(),
        .plan = {.keys = plan.keys,
                 .scored_columns = plan.scored_columns,
                 .layout = plan.layout,
                 .target_file_bytes = plan.target_file_bytes},
        .word = word_});
  }

  std::vector<std::vector<DataFile>> Run(OutputFiles& outputs) && {
    SampleKeys();
    Executors::Job job{.context = context_};
    for (Share& share : shares_) AddWork(share, job);
    std::vector<std::vector<DataFile>> written;
    try {
      const std::vector<std::string> results = RunJob(job);
      for (const Share& share : shares_) written.push_back(Gather(share, results));
    } catch (const std::exception&) {
      AbandonNewFiles(outputs);
      throw;
    }
    AbandonNewFiles(outputs);
    for (const std::vector<DataFile>& files : written) {
      for (const DataFile& file : files) outputs.Abandon(file.path);
    }
    return written;
  }

 private:
  // One task's part of the job.
  struct Share {
    const RewriteTask* task = nullptr;
    /// One if it is not spread, and then it has no batches.
    int64_t parts = 1;
    std::vector<std::vector<DataFile>> batches;
    Survey survey;
    /// Its place among the job's tasks.
    size_t first = 0;
    size_t count = 0;
  };

  [[nodiscard]] Share Divide(const RewriteTask& task, int64_t all_bytes) const {
    constexpr double kLeastPieceBytes = 4 * kMiB;
    if (task.method != Method::kLayOut) return {.task = &task};
    const int64_t bytes = LiveBytes(task.inputs);
    // Each batch has a piece for each cell, so both grow for the pieces not to shrink.
    const int64_t most_bytes = std::max<int64_t>(
        kGiB, std::llround(std::sqrt(static_cast<double>(bytes) * kLeastPieceBytes)));
    const int64_t fair_bytes =
        std::clamp<int64_t>(CeilDiv(all_bytes, executors_->slots()), 1, most_bytes);
    const int64_t parts = CeilDiv(bytes, fair_bytes);
    if (parts < 2 || bytes < 2 * rewriter_->plan().target_file_bytes) return {.task = &task};
    return {.task = &task, .parts = parts, .batches = Batches(task.inputs, parts)};
  }

  [[nodiscard]] bool IsVOrdered(const RewriteTask& task) const {
    return rewriter_->plan().vorder.value_or(AreMostlyVOrdered(task.inputs));
  }

  std::vector<std::string> RunJob(const Executors::Job& job) {
    const std::function<bool()>& should_cancel = operation_->execution().options().should_cancel;
    return executors_->Run(job, [&] { return should_cancel && should_cancel(); });
  }

  void SampleKeys() {
    Executors::Job job{.context = context_};
    for (const Share& share : shares_) {
      if (share.batches.empty()) continue;
      const int64_t bytes = LiveBytes(share.task->inputs);
      const Int128 rows = std::clamp<int64_t>(500 * (bytes / rewriter_->plan().target_file_bytes),
                                              32'000, 2'000'000);
      constexpr int64_t kMeasuredFiles = 4;
      Work measure{.kind = Work::Kind::kMeasure, .vorder = IsVOrdered(*share.task)};
      for (const std::vector<DataFile>& batch : Batches(share.task->inputs, kMeasuredFiles))
        measure.task.inputs.push_back(batch.front());
      job.tasks.push_back(Encode(measure));
      for (const std::vector<DataFile>& batch : share.batches) {
        job.tasks.push_back(
            Encode(Work{.kind = Work::Kind::kSample,
                        .task = {.inputs = batch},
                        .number = 1 + static_cast<int64_t>(rows * LiveBytes(batch) / bytes)}));
      }
    }
    if (job.tasks.empty()) return;
    const std::vector<std::string> results = RunJob(job);
    auto next = results.begin();
    for (Share& share : shares_) {
      if (!share.batches.empty()) share.survey = DecodeSurvey(*next++);
      for (size_t batch = 0; batch < share.batches.size(); ++batch) {
        Survey part = DecodeSurvey(*next++);
        share.survey.rows += part.rows;
        share.survey.sample.Append(std::move(part.sample));
      }
    }
  }

  void AddWork(Share& share, Executors::Job& job) const {
    const RewriteTask& task = *share.task;
    const bool vorder = IsVOrdered(task);
    share.first = job.tasks.size();
    if (share.survey.rows == 0) {
      share.batches.clear();
      share.count = 1;
      const Routing routing =
          task.method == Method::kRoute ? rewriter_->routing(task.routing) : Routing();
      job.tasks.push_back(Encode(Work{.task = task, .routing = routing, .vorder = vorder}));
      return;
    }
    Sample& sample = share.survey.sample;
    sample.weights = rewriter_->KeyWeights(task);
    const int64_t bytes =
        std::llround(static_cast<double>(LiveBytes(task.inputs)) * share.survey.growth);
    const int64_t files = FileCountFor(bytes, rewriter_->plan().target_file_bytes);
    // With a tenth to spare, since cuts seldom fall at the very middle.
    const int64_t most_per_cell = CeilDiv(11 * files, 10 * share.parts);
    const CoarseCells cells = DrawCells(sample, files, most_per_cell, operation_->execution());
    const Routing routing{.outline = FormatOutline(cells.outline)};
    for (const std::vector<DataFile>& batch : share.batches) {
      job.senders.push_back(Encode(Work{.kind = Work::Kind::kSend,
                                        .task = {.inputs = batch, .method = Method::kRoute},
                                        .routing = routing,
                                        .vorder = false,
                                        .number = static_cast<int64_t>(share.first)}));
    }
    for (const auto& [tiles, weights] : cells.cells) {
      const RewriteTask cell{.method = Method::kLayOut,
                             .widths = rewriter_->WidthsOf(weights),
                             .tags = task.tags,
                             .clustering_provider = task.clustering_provider};
      job.tasks.push_back(Encode(Work{
          .task = cell, .vorder = vorder, .shape = {.files = tiles, .file_bytes = bytes / files}}));
    }
    share.count = cells.cells.size();
  }

  std::vector<DataFile> Gather(const Share& share, std::span<const std::string> results) {
    std::vector<DataFile> files;
    for (const std::string& result : results.subspan(share.first, share.count))
      std::ranges::move(DecodeFiles(result), std::back_inserter(files));
    if (const int64_t rows = CountRows(files);
        !share.batches.empty() && rows != share.survey.rows) {
      throw Error(ErrorCode::kInternal,
                  fmt::format("the executors read {} rows, but wrote {}", share.survey.rows, rows),
                  "Please report this as a bug.");
    }
    operation_->execution().FinishWork(TotalBytes(share.task->inputs));
    return files;
  }

  // Only their names tell the files of tries that failed, or came second.
  void AbandonNewFiles(OutputFiles& outputs) const {
    std::set<std::string> distinct;
    for (const Share& share : shares_) {
      distinct.insert(DirectoryFor(share.task->inputs));
      for (const std::vector<DataFile>& batch : share.batches) distinct.insert(DirectoryFor(batch));
    }

    Store& store = operation_->store();
    for (const std::string& directory : distinct) {
      for (const FileInfo& file : store.List(DecodeUri(directory))) {
        if (file.name.starts_with(word_)) outputs.Abandon(directory + file.name);
      }
    }
  }

  Executors* executors_;
  Operation* operation_;
  const Rewriter* rewriter_;
  std::string word_ = "part-" + RandomUuid();
  std::string context_;
  std::vector<Share> shares_;
};

}  // namespace

std::vector<std::vector<DataFile>> RunOnExecutors(Executors& executors, Operation& operation,
                                                  const Rewriter& rewriter,
                                                  std::span<const RewriteTask* const> tasks,
                                                  OutputFiles& outputs) {
  return Spreader(executors, operation, rewriter, tasks).Run(outputs);
}

}  // namespace laketile
