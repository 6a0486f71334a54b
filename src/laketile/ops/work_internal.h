#pragma once

#include "laketile/layout/layout_internal.h"
#include "laketile/plan/rewrite_plan.h"
#include "laketile/rewrite/output_shape_internal.h"

// What a run and its executors tell each other.
namespace laketile {

struct WorkContext {
  std::string location;
  /// With no files.
  Snapshot table;
  Settings settings;
  /// With no tasks and no routings.
  RewritePlan plan;
  /// How the names of new files start.
  std::string word;
};

struct Work {
  enum class Kind : uint8_t {
    /// These two each give a part of a Survey.
    kSample,
    kMeasure,
    /// Sorts the task's rows into pieces, one task's for each cell of the routing.
    kSend,
    /// Gives new files: of the pieces, if there are any, and otherwise of the task's inputs.
    kRewrite,
  };

  Kind kind = Kind::kRewrite;
  RewriteTask task;
  Routing routing;
  std::optional<bool> vorder;
  /// The rows to sample, or the task of the first cell.
  int64_t number = 0;
  /// For a cell.
  OutputShape shape;
};

struct Survey {
  Sample sample;
  int64_t rows = 0;
  /// Output bytes for each live byte of input.
  double growth = 1;
};

[[nodiscard]] std::string Encode(const WorkContext& context);
[[nodiscard]] std::string Encode(const Work& work);
[[nodiscard]] std::string Encode(const Survey& survey);
[[nodiscard]] std::string Encode(std::vector<DataFile> files);

[[nodiscard]] WorkContext DecodeContext(std::string_view bytes);
[[nodiscard]] Work DecodeWork(std::string_view bytes);
[[nodiscard]] Survey DecodeSurvey(std::string_view bytes);
[[nodiscard]] std::vector<DataFile> DecodeFiles(std::string bytes);

}  // namespace laketile
