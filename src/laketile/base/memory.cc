#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "laketile/base/memory_internal.h"
#include "laketile/base/units.h"

namespace laketile {
namespace {

namespace fs = std::filesystem;

// "max" and -1 both mean no limit.
std::optional<int64_t> ReadLimit(std::istream&& file) {
  int64_t limit = 0;
  if (file >> limit && limit > 0) return limit;
  return std::nullopt;
}

void Tighten(std::optional<int64_t>& limit, std::optional<int64_t> other) {
  if (other) limit = std::min(limit.value_or(*other), *other);
}

void ReadGroup(const fs::path& group, ContainerLimits& limits) {
  Tighten(limits.memory_bytes, ReadLimit(std::ifstream(group / "memory.max")));
  Tighten(limits.memory_bytes, ReadLimit(std::ifstream(group / "memory.limit_in_bytes")));
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    quota = ReadLimit(std::ifstream(group / "cpu.cfs_quota_us")).value_or(0);
    period = ReadLimit(std::ifstream(group / "cpu.cfs_period_us")).value_or(0);
  }
  if (quota > 0 && period > 0) Tighten(limits.cores, CeilDiv(quota, period));
}

// Read once, since that takes longer than a small job does.
const ContainerLimits& OwnLimits() {
  static const ContainerLimits kLimits = ReadContainerLimits();
  return kLimits;
}

}  // namespace

ContainerLimits ReadContainerLimits(const fs::path& root) {
  ContainerLimits limits;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(memberships, id, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, path)) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    ReadGroup(group, limits);
    for (const fs::path& part : fs::path(path).relative_path()) ReadGroup(group /= part, limits);
  }
  return limits;
}

int64_t AvailableMemory() {
  const int64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
  return std::min(machine, OwnLimits().memory_bytes.value_or(machine));
}

int AvailableCores() {
  cpu_set_t allowed;
  const int64_t machine = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                              ? CPU_COUNT(&allowed)
                              : sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<int>(std::min(machine, OwnLimits().cores.value_or(machine)));
}

}  // namespace laketile
