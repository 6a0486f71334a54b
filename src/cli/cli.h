#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "laketile/base/run_options.h"
#include "laketile/input/source.h"
#include "laketile/storage/store.h"

namespace laketile::cli {

/// Runs the command line on the arguments after the program's name, and returns the exit code.
int Main(const std::vector<std::string>& arguments, RunOptions run = {},
         const StoreOpener& open_store = OpenStore);

/// What a command would have printed.
struct Transcript {
  std::string json;
  std::string text;
  std::vector<std::string> warnings;
  /// Of single tables in a folder of them.
  std::vector<std::string> errors;
};

/// Runs a command for a program: it prints nothing, leaves signals alone, and throws Error. A write
/// takes the stream of `rows`, if that has one.
[[nodiscard]] Transcript Call(const std::vector<std::string>& arguments, RunOptions run,
                              RowSource rows = {}, const StoreOpener& open_store = OpenStore);

}  // namespace laketile::cli
