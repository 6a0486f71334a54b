#pragma once

// The log is read with RapidJSON because it lives in headers alone. Parquet's library exports its
// own copy of simdjson, which any other copy in the process would clash with.

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include <array>
#include <string>
#include <string_view>

#include <cstring>
#include "laketile/base/error.h"

namespace laketile {

using JsonValue = rapidjson::Value;

/// `value` is a string.
[[nodiscard]] inline std::string_view TextOf(const JsonValue& value) {
  return {value.GetString(), value.GetStringLength()};
}

/// Null if `object` is null or no object, or the member is absent or JSON's null.
[[nodiscard]] inline const JsonValue* MemberOf(const JsonValue* object, std::string_view name) {
  if (object == nullptr || !object->IsObject()) return nullptr;
  for (const auto& member : object->GetObject()) {
    if (TextOf(member.name) == name) return member.value.IsNull() ? nullptr : &member.value;
  }
  return nullptr;
}

/// Parses one object of any depth, and for most without allocating its values.
class JsonParser {
 public:
  /// Overwrites `text`, which the result points into. Throws Error(kCorruptLog).
  template <unsigned kFlags>
  const JsonValue& Parse(char* text) {
    // Recursion is the faster way, and short text cannot nest deep enough to overflow a stack.
    constexpr size_t kShort = 2048;
    if (strnlen(text, kShort) < kShort) {
      document_.ParseInsitu<kFlags>(text);
    } else {
      document_.ParseInsitu<kFlags | rapidjson::kParseIterativeFlag>(text);
    }
    if (!document_.HasParseError() && document_.IsObject()) return document_;
    std::string problem = document_.HasParseError()
                              ? rapidjson::GetParseError_En(document_.GetParseError())
                              : "No object.";
    problem.pop_back();
    throw Error(ErrorCode::kCorruptLog, "it is not valid JSON (" + problem + ")");
  }

 private:
  alignas(JsonValue) std::array<char, 8192> memory_;  // NOLINT(*-member-init): to clear it takes as
                                                      // long as to parse.
  rapidjson::MemoryPoolAllocator<> allocator_{memory_.data(), memory_.size()};
  rapidjson::Document document_{&allocator_};
};

}  // namespace laketile
