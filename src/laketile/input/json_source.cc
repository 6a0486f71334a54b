#include <arrow/json/reader.h>
#include <fmt/format.h>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/base/batch_stream_internal.h"
#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/base/units.h"
#include "laketile/base/vectorize_internal.h"
#include "laketile/delta/table_definition_internal.h"
#include "laketile/expr/arrow_import_internal.h"
#include "laketile/expr/arrow_types_internal.h"
#include "laketile/input/file_sources_internal.h"
#include "laketile/input/held_batches_internal.h"
#include "laketile/input/json_types_internal.h"
#include "laketile/input/text_blocks_internal.h"

namespace laketile {
namespace {

// Arrow puts the fields that it was given before those that it finds.
void OrderLike(const Field& model, Field& field) {
  const auto place = [&](const Field& child) {
    return std::ranges::find(model.children, child.name, &Field::name);
  };
  std::ranges::stable_sort(field.children, {}, place);
  for (Field& child : field.children) {
    if (place(child) != model.children.end()) OrderLike(*place(child), child);
  }
}

arrow::Result<BatchPtr> Parse(std::string_view lines, const std::optional<Field>& given) {
  return arrow::json::ParseOne({.explicit_schema = given ? ArrowSchemaOf(*given) : nullptr},
                               std::make_shared<arrow::Buffer>(lines));
}

BatchPtr Parsed(arrow::Result<BatchPtr> rows) {
  if (!rows.status().IsInvalid()) return Unwrap(std::move(rows));
  throw TextError(rows.status().message(),
                  "JSON Lines has one whole object on each line, with no NaN or comment, and a "
                  "field keeps its type.");
}

void CheckDepth(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    // Brackets differ from braces in one bit.
    const int bracket = letter | 0x20;
    if (bracket != '{' && bracket != '}' && letter != '"' && letter != '\\') continue;
    if (letter == '\\') ++i;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    if (letter == '}' || letter == ']') depth = std::max(0, depth - 1);
    if ((letter == '{' || letter == '[') && ++depth > kMaxSchemaDepth)
      throw Error(ErrorCode::kInvalidData,
                  fmt::format("it nests deeper than the limit of {} levels", kMaxSchemaDepth));
  }
}

LAKETILE_VECTORIZED int CountOpenings(std::string_view text) {
  int count = 0;
  for (const char letter : text) count += letter == '{' || letter == '[' ? 1 : 0;
  return count;
}

// Up to where one line ends with a brace and the next starts with one, which only rows can do.
std::string_view FirstRows(std::string_view text) {
  for (size_t end = 0;; ++end) {
    end = text.find("\n{", end);
    const std::string_view rows = text.substr(0, end);
    if (end == std::string_view::npos || rows.ends_with('}') || rows.ends_with("}\r")) return rows;
  }
}

// Arrow's own parser recurses.
void CheckText(std::string_view text) {
  if (!IsValidUtf8(text)) throw NotUtf8();
  while (!text.empty()) {
    const std::string_view rows = FirstRows(text);
    if (CountOpenings(rows) > kMaxSchemaDepth) CheckDepth(rows);
    text.remove_prefix(rows.size());
  }
}

// Takes whole lines a block at a time, since Arrow's own stream refuses any field or type that its
// first block lacks.
class JsonSource final : public BatchSource {
 public:
  JsonSource(const std::string& path, const SourceContext& context)
      : context_(context),
        file_(std::in_place, path, FindLines, *context.execution),
        held_(context.execution->staging_budget()) {}

  Field schema() override {
    Field schema;
    while (const BatchPtr batch = Next()) {
      MergeSchemas(SchemaOf(*batch->schema()), /*widen=*/true, schema);
      rows_ += batch->num_rows();
      held_.Add(batch);
    }
    file_.reset();
    if (first_found_) OrderLike(*first_found_, schema);
    return schema;
  }

  BatchPtr Next() override {
    if (holds_rows()) return held_.Take();
    BatchPtr batch;
    while (!(batch = ready_()) && file_ && ParseSome()) {
    }
    return batch;
  }

  [[nodiscard]] bool holds_rows() const override { return !file_ && held_.is_whole(); }
  [[nodiscard]] int64_t expected_rows() const override { return rows_; }

 private:
  // False at the end.
  bool ParseSome() {
    if (!file_) return false;
    std::vector<BatchPtr> batches(file_->most_blocks());
    const auto parse = [&](size_t i, std::string_view lines) {
      if (!Trim(lines).empty()) batches[i] = ParseBlock(lines);
    };
    const std::vector<std::string_view> blocks = first_found_ ? file_->Next(parse) : file_->Next();
    if (blocks.empty()) return false;
    if (!first_found_) {
      Glance(blocks.front());
      context_.execution->ForEach(blocks.size(), [&](size_t i) { parse(i, blocks[i]); });
    }
    std::erase(batches, nullptr);
    ready_ = StreamOf(std::move(batches));
    return true;
  }

  // The first lines mostly tell all that would otherwise take parsing each block twice.
  void Glance(std::string_view lines) {
    lines = lines.substr(0, FindLines(lines.substr(0, 16 * kKiB)));
    CheckText(lines);
    const BatchPtr rows =
        Trim(lines).empty() ? nullptr : Parse(lines, std::nullopt).ValueOr(nullptr);
    given_ =
        AsWritten(first_found_.emplace(rows ? SchemaOf(*rows->schema()) : Field()), context_.known);
  }

  [[nodiscard]] BatchPtr ParseAsWritten(std::string_view lines) const {
    BatchPtr rows = given_ ? Parse(lines, given_).ValueOr(nullptr) : nullptr;
    if (rows && !AsWritten(SchemaOf(*rows->schema()), context_.known)) return rows;
    rows = Parsed(Parse(lines, std::nullopt));
    const Field found = SchemaOf(*rows->schema());
    const std::optional<Field> wanted = AsWritten(found, context_.known);
    return wanted ? Parsed(Parse(lines, WithTypes(*wanted, found))) : rows;
  }

  [[nodiscard]] BatchPtr ParseBlock(std::string_view lines) const {
    CheckText(lines);
    BatchPtr rows = ParseAsWritten(lines);
    CheckNoneRounded(lines, *rows, context_.known);
    return rows;
  }

  SourceContext context_;
  std::optional<TextBlocks> file_;
  HeldBatches held_;
  BatchStream ready_ = StreamOf({});
  /// What Arrow makes of the first lines, and the types that it must be given for them.
  std::optional<Field> first_found_;
  std::optional<Field> given_;
  int64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<BatchSource> OpenJsonLines(const std::string& path, const SourceContext& context) {
  return std::make_unique<JsonSource>(path, context);
}

}  // namespace laketile
