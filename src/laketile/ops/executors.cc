// What an executor does with its work.

#include "laketile/ops/executors.h"

#include "laketile/ops/operation_internal.h"
#include "laketile/ops/work_internal.h"
#include "laketile/rewrite/rewriter_internal.h"

namespace laketile {
namespace {

std::vector<Piece> Send(const Work& work, Rewriter& rewriter, OutputFiles& local) {
  std::vector<uint32_t> cells;
  const std::vector<DataFile> files = rewriter.SortIntoCells(work.task, local, cells);
  std::vector<Piece> pieces;
  for (size_t i = 0; i < files.size(); ++i) {
    local.Keep(files[i].path);
    pieces.push_back({.task = static_cast<size_t>(work.number) + cells[i],
                      .description = Encode(std::vector{files[i]}),
                      .path = DecodeUri(files[i].path)});
  }
  return pieces;
}

WorkDone Do(const WorkContext& context, Work work, Store& folder,
            std::span<const std::string> pieces, Execution& execution) {
  const std::shared_ptr<Store> store = OpenStore(context.location, execution.options());
  RewritePlan plan = context.plan;
  plan.vorder = work.vorder;
  plan.routings = {work.routing};
  Rewriter rewriter(*store, context.table, plan, execution, context.word);
  if (work.kind == Work::Kind::kSample) {
    Survey survey;
    survey.sample = rewriter.SampleKeys(work.task.inputs, work.number, survey.rows);
    return {.result = Encode(survey)};
  }
  if (work.kind == Work::Kind::kMeasure)
    return {.result = Encode(Survey{.growth = rewriter.MeasureGrowth(work.task.inputs)})};
  if (work.kind == Work::Kind::kSend) {
    OutputFiles local(folder);
    return {.pieces = Send(work, rewriter, local)};
  }
  for (const std::string& piece : pieces) work.task.inputs.push_back(DecodeFiles(piece).at(0));
  if (work.task.inputs.empty()) return {};
  if (!pieces.empty()) rewriter.TakeCell(folder, work.shape);
  OutputFiles outputs(*store);
  const std::vector<DataFile> files = rewriter.Run(work.task, outputs);
  // The run that commits them takes them over.
  outputs.CommitWith(files, execution, [] {});
  return {.result = Encode(files)};
}

}  // namespace

WorkDone RunWork(std::string_view context, std::string_view work, const std::string& folder,
                 std::span<const std::string> pieces, RunOptions run) {
  WorkDone done;
  Attempt("do an executor's part in", folder, [&] {
    const WorkContext decoded = DecodeContext(context);
    run.settings = decoded.settings;
    // The machine's other cores run work of their own.
    run.memory_limit_bytes = run.memory_limit_bytes.value_or(std::max(
        256 * kMiB, AvailableMemory() * 2 / 5 / AvailableCores() * run.threads.value_or(1)));
    Execution execution(run);
    done = Do(decoded, DecodeWork(work), *OpenStore(folder), pieces, execution);
  });
  return done;
}

}  // namespace laketile
