#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/log/log_listing_internal.h"
#include "laketile/ops/plain_folder_internal.h"
#include "laketile/ops/table_name.h"

namespace laketile {
namespace {

// The file ".sales.location" holds the path of a table "sales" that lies elsewhere.
constexpr std::string_view kPointerEnd = ".location";

[[noreturn]] void RefuseName(std::string_view name, std::string_view why) {
  throw Error(ErrorCode::kInvalidOption, fmt::format("the table name '{}' {}", name, why),
              "Name it as table or schema.table, or as delta.`path`.");
}

// The folder of that name in any case, or else where it would be. Spark makes names lower case.
std::string Within(Store& store, const std::string& directory, const std::string& name) {
  if (store.Stat(directory + '/' + name)) return directory + '/' + name;
  for (const FileInfo& entry : store.List(directory)) {
    if (EqualsIgnoreCase(entry.name, name)) return directory + '/' + entry.name;
  }
  return directory + '/' + FoldCase(name);
}

std::string NameOf(const Store& lakehouse) {
  const std::filesystem::path folder =
      std::filesystem::absolute(lakehouse.location()).lexically_normal();
  return (folder.has_filename() ? folder : folder.parent_path()).filename();
}

// Fabric calls the folder of "sales" "sales.Lakehouse".
bool IsCalled(const Store& lakehouse, const std::string& name) {
  const std::string own = NameOf(lakehouse);
  return EqualsIgnoreCase(own, name) || EqualsIgnoreCase(own, name + ".lakehouse");
}

bool IsTable(Store& lakehouse, const std::string& directory) {
  return lakehouse.Stat(directory + '/' + kLogDirectory) ||
         lakehouse.Stat(directory + '/' + kDefinitionFile);
}

bool IsPath(Store& lakehouse, const ColumnPath& name) {
  return name.size() == 2 && EqualsIgnoreCase(name[0], "delta") &&
         (name[1].contains('/') ||
          (!name[1].starts_with('.') && IsTable(lakehouse, "./" + name[1])));
}

std::string SchemaFolder(Store& lakehouse, const ColumnPath& parts) {
  const std::string name = FormatColumn(parts);
  if (parts.size() > 4) RefuseName(name, "has more than four parts");
  for (const std::string& part : parts) {
    if (part.empty() || part.starts_with('.') || part.starts_with('_') ||
        part.find_first_of(std::string_view("/\\\0", 3)) != std::string::npos)
      RefuseName(name, "has a part that cannot be a table's folder");
  }
  if (parts.size() > 2 && !IsCalled(lakehouse, parts[parts.size() - 3]))
    RefuseName(name, "is of another lakehouse than " + NameOf(lakehouse));
  std::string folder =
      Within(lakehouse, "Tables", parts.size() > 1 ? parts[parts.size() - 2] : "dbo");
  if (IsTable(lakehouse, folder)) RefuseName(name, "has a table in place of a schema");
  // In Fabric, a lakehouse without schemas has names of the form lakehouse.table.
  if (parts.size() == 2 && IsCalled(lakehouse, parts[0]) && !lakehouse.Stat(folder))
    return Within(lakehouse, "Tables", "dbo");
  return folder;
}

// Such a lakehouse has its tables one level up.
bool IsDefault(const std::string& schema_folder) {
  return EqualsIgnoreCase(schema_folder, "Tables/dbo");
}

std::string OwnFolder(Store& lakehouse, const ColumnPath& name) {
  const std::string schema = SchemaFolder(lakehouse, name);
  std::string folder = Within(lakehouse, schema, name.back());
  if (!IsDefault(schema) || IsTable(lakehouse, folder)) return folder;
  const std::string above = Within(lakehouse, "Tables", name.back());
  return IsTable(lakehouse, above) ? above : folder;
}

std::string PointerFile(Store& lakehouse, const ColumnPath& name) {
  return fmt::format("{}/.{}{}", SchemaFolder(lakehouse, name), FoldCase(name.back()), kPointerEnd);
}

}  // namespace

std::string ResolvePath(const Store& lakehouse, const std::string& path) {
  if (path.empty() || path.starts_with('/') || path.contains(":/")) return path;
  if (lakehouse.location() == ".") return path;
  return std::filesystem::path(lakehouse.location()) /
         (path.starts_with("./") ? path.substr(2) : path);
}

std::string LocateTable(Store& lakehouse, const ColumnPath& name) {
  if (IsPath(lakehouse, name)) return ResolvePath(lakehouse, name[1]);
  const std::string folder = OwnFolder(lakehouse, name);
  const std::string pointer = PointerFile(lakehouse, name);
  return ResolvePath(lakehouse, !IsTable(lakehouse, folder) && lakehouse.Stat(pointer)
                                    ? lakehouse.ReadAll(pointer)
                                    : folder);
}

ColumnPath ParseTableName(std::string_view name) {
  const std::vector<ColumnPath> parsed = ParseColumnList(name);
  if (parsed.size() != 1) RefuseName(name, "is not one name");
  return parsed[0];
}

void CheckCanPointName(Store& lakehouse, const ColumnPath& name, bool may_repoint) {
  if (IsPath(lakehouse, name)) RefuseName(FormatColumn(name), "is a path, and takes no LOCATION");
  if (may_repoint && !IsTable(lakehouse, OwnFolder(lakehouse, name))) return;
  throw Error(ErrorCode::kTableExists,
              fmt::format("{} is the table at '{}' already", FormatColumn(name),
                          LocateTable(lakehouse, name)),
              "Choose another name.");
}

void PointName(Store& lakehouse, const ColumnPath& name, const std::string& path) {
  lakehouse.MakeDirectory(SchemaFolder(lakehouse, name));
  lakehouse.Put(PointerFile(lakehouse, name), path);
}

std::vector<std::string> ListTables(Store& lakehouse, ColumnPath schema) {
  schema.emplace_back("*");
  std::vector<std::string> folders = {SchemaFolder(lakehouse, schema)};
  if (IsDefault(folders[0])) folders.emplace_back("Tables");
  std::set<std::string> names;
  for (const std::string& folder : folders) {
    for (const FileInfo& entry : lakehouse.List(folder)) {
      if (entry.is_directory && IsTable(lakehouse, folder + '/' + entry.name))
        names.insert(entry.name);
      if (entry.name.starts_with('.') && entry.name.ends_with(kPointerEnd))
        names.insert(entry.name.substr(1, entry.name.size() - 1 - kPointerEnd.size()));
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace laketile
