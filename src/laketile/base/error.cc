#include "laketile/base/error.h"

#include <fmt/format.h>

#include <new>
#include <utility>
#include "laketile/base/text_internal.h"

namespace laketile {

std::string_view ErrorCodeName(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidOption: return "INVALID_OPTION";
    case ErrorCode::kTableNotFound: return "TABLE_NOT_FOUND";
    case ErrorCode::kCorruptLog: return "CORRUPT_LOG";
    case ErrorCode::kCorruptData: return "CORRUPT_DATA";
    case ErrorCode::kFileNotFound: return "FILE_NOT_FOUND";
    case ErrorCode::kUnsupportedFeature: return "UNSUPPORTED_FEATURE";
    case ErrorCode::kUnknownColumn: return "UNKNOWN_COLUMN";
    case ErrorCode::kInvalidKeys: return "INVALID_KEYS";
    case ErrorCode::kInvalidPredicate: return "INVALID_PREDICATE";
    case ErrorCode::kInvalidOperation: return "INVALID_OPERATION";
    case ErrorCode::kUnsafeCommit: return "UNSAFE_COMMIT";
    case ErrorCode::kUnsafeRetention: return "UNSAFE_RETENTION";
    case ErrorCode::kCommitConflict: return "COMMIT_CONFLICT";
    case ErrorCode::kCommitUnknown: return "COMMIT_UNKNOWN";
    case ErrorCode::kDiskFull: return "DISK_FULL";
    case ErrorCode::kIo: return "IO_ERROR";
    case ErrorCode::kOutOfMemory: return "OUT_OF_MEMORY";
    case ErrorCode::kCancelled: return "CANCELLED";
    case ErrorCode::kInvalidData: return "INVALID_DATA";
    case ErrorCode::kSchemaMismatch: return "SCHEMA_MISMATCH";
    case ErrorCode::kConstraintViolation: return "CONSTRAINT_VIOLATION";
    case ErrorCode::kTableExists: return "TABLE_EXISTS";
    case ErrorCode::kVersionNotFound: return "VERSION_NOT_FOUND";
    case ErrorCode::kSyntax: return "SYNTAX_ERROR";
    case ErrorCode::kAccessDenied: return "ACCESS_DENIED";
    case ErrorCode::kInternal: break;
  }
  return "INTERNAL";
}

Error::Error(ErrorCode code, std::string cause, std::string advice)
    : std::runtime_error(Printable(fmt::format("{}: {}.{}{}", ErrorCodeName(code), cause,
                                               advice.empty() ? "" : " ", advice))),
      code_(code),
      cause_(std::move(cause)),
      advice_(std::move(advice)) {}

std::optional<ErrorCode> ErrorCodeNamed(std::string_view name) {
  for (int code = 0; code <= static_cast<int>(ErrorCode::kAccessDenied); ++code) {
    if (name == ErrorCodeName(static_cast<ErrorCode>(code))) return static_cast<ErrorCode>(code);
  }
  return std::nullopt;
}

std::optional<Error> FindError(std::string_view text) {
  const size_t end = text.find(": cannot ");
  if (end == std::string_view::npos || !text.ends_with('.')) return std::nullopt;
  const std::optional<ErrorCode> code =
      ErrorCodeNamed(text.substr(0, end).substr(text.rfind(' ', end) + 1));
  if (!code) return std::nullopt;
  return Error(*code, std::string(text.substr(end + 2, text.size() - end - 3)));
}

Error CurrentError(ErrorCode foreign) {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::kOutOfMemory, "the machine ran out of memory",
            "Lower --memory-limit or --threads."};
  } catch (const std::exception& error) {
    std::string cause = error.what();
    cause.erase(cause.find_last_not_of(". \n") + 1);
    return {foreign, cause, foreign == ErrorCode::kInternal ? "Please report this as a bug." : ""};
  }
}

}  // namespace laketile
