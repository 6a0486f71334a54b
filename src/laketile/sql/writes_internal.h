#pragma once

#include "laketile/sql/planner_internal.h"

// The statements that hand the rows of a query to an operation.
namespace laketile::sql {

/// Empty if it has only given a name to a table that was there.
[[nodiscard]] std::optional<WriteResult> RunCreate(const CreateTable& create,
                                                   const SqlSession& session, Planner& planner,
                                                   const RunOptions& run);
[[nodiscard]] WriteResult RunInsert(const Insert& insert, Planner& planner, const RunOptions& run);
[[nodiscard]] ChangeResult RunMerge(const MergeInto& merge, Store& table, Planner& planner,
                                    const RunOptions& run);

}  // namespace laketile::sql
