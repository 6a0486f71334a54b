#pragma once

#include <string>
#include <vector>

#include "laketile/delta/schema.h"
#include "laketile/storage/store.h"

namespace laketile {

/// The location of the table `[[[workspace.]lakehouse.]schema.]table` in a lakehouse's folder, or
/// of delta.`path`, whether it exists yet or not. Names match without regard to case, and the
/// default schema is dbo. Throws Error(kInvalidOption) for a name that would lead anywhere else.
[[nodiscard]] std::string LocateTable(Store& lakehouse, const ColumnPath& name);

/// Throws Error(kInvalidOption) unless it is one name, of any number of parts.
[[nodiscard]] ColumnPath ParseTableName(std::string_view name);

/// As in Fabric, a relative path such as "Files/people" starts at the lakehouse.
[[nodiscard]] std::string ResolvePath(const Store& lakehouse, const std::string& path);

/// Has the name stand for the table at that path from now on, by a hidden file in its schema's
/// folder.
void PointName(Store& lakehouse, const ColumnPath& name, const std::string& path);
/// Throws Error(kTableExists) if a table lies under that name, or it points to one and must stay
/// so.
void CheckCanPointName(Store& lakehouse, const ColumnPath& name, bool may_repoint);

/// The names in `[lakehouse.]schema`, or in dbo if that is empty, in order.
[[nodiscard]] std::vector<std::string> ListTables(Store& lakehouse, ColumnPath schema);

}  // namespace laketile
