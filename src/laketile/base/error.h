#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace laketile {

/// Stable: programs may branch on these, or on their names.
enum class ErrorCode : uint8_t {
  kInvalidOption,
  kTableNotFound,
  kCorruptLog,
  kCorruptData,
  kFileNotFound,
  kUnsupportedFeature,
  kUnknownColumn,
  kInvalidKeys,
  kInvalidPredicate,
  kInvalidOperation,
  kUnsafeCommit,
  kUnsafeRetention,
  kCommitConflict,
  kCommitUnknown,
  kDiskFull,
  kIo,
  kOutOfMemory,
  kCancelled,
  kInternal,
  kInvalidData,
  kSchemaMismatch,
  kConstraintViolation,
  kTableExists,
  kVersionNotFound,
  kSyntax,
  kAccessDenied,
};

/// For example "COMMIT_CONFLICT".
[[nodiscard]] std::string_view ErrorCodeName(ErrorCode code);
[[nodiscard]] std::optional<ErrorCode> ErrorCodeNamed(std::string_view name);

/// The one exception that the library throws. `what()` reads "CODE: cause. Advice."
class Error : public std::runtime_error {
 public:
  /// `cause` is a clause with no full stop; `advice` is whole sentences, or empty.
  Error(ErrorCode code, std::string cause, std::string advice = "");

  [[nodiscard]] ErrorCode code() const { return code_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] const std::string& advice() const { return advice_; }

 private:
  ErrorCode code_;
  std::string cause_;
  std::string advice_;
};

/// The Error whose `what()` ends the text, as one that has passed through an Arrow stream.
[[nodiscard]] std::optional<Error> FindError(std::string_view text);

/// The exception being handled, as an Error. Those of other libraries get the code `foreign`.
[[nodiscard]] Error CurrentError(ErrorCode foreign = ErrorCode::kInternal);

}  // namespace laketile
