// The command line on a store that misbehaves as LAKETILE_FAULTS says: a list of MODE@CALL, where
// CALL is the number of a call among all, as in "17", or among those of its name, as in
// "PutIfAbsent#2". With a "+" after it, the fault also hits every later one. The modes:
//
//   fail   the call fails, and has no effect
//   lose   the call has its effect, and the reply is lost
//   drop   the call has no effect, and the reply is lost
//   late   the reply is lost, and the call has its effect just before the next one of its name
//   stall  the process stops before the call, until it gets SIGCONT
//   crash  the process is killed just after the call
//
// Each call is noted in the file LAKETILE_CALLS, if that is set.

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <utility>

#include "cli/cli.h"
#include "laketile/base/error.h"

namespace laketile {
namespace {

std::string Environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

class Faults {
 public:
  /// Runs `effect`, as far as the fault that is due lets it. It may outlive the call.
  void Call(const std::string& name, const std::string& path, const std::function<void()>& effect) {
    const std::string mode = ModeOf(name, path);
    if (mode == "stall") static_cast<void>(std::raise(SIGSTOP));
    if (mode == "fail") throw Error(ErrorCode::kIo, "injected failure of " + name);
    if (mode == "late") {
      const std::scoped_lock lock(mutex_);
      late_[name] = effect;
    } else if (mode != "drop") {
      effect();
    }
    if (mode == "crash") static_cast<void>(std::raise(SIGKILL));
    if (mode == "lose" || mode == "drop" || mode == "late") {
      throw Error(name == "PutIfAbsent" ? ErrorCode::kCommitUnknown : ErrorCode::kIo,
                  "injected loss of the reply to " + name);
    }
  }

 private:
  std::string ModeOf(const std::string& name, const std::string& path) {
    const std::scoped_lock lock(mutex_);
    if (const auto late = late_.extract(name)) late.mapped()();
    log_ << name << ' ' << path << '\n' << std::flush;
    const int among_all = ++counts_[""];
    const int among_named = ++counts_[name];
    std::istringstream faults(Environment("LAKETILE_FAULTS"));
    for (std::string fault; faults >> fault;) {
      const std::string call = fault.substr(fault.find('@') + 1);
      const bool is_named = call.contains('#');
      if (is_named && !call.starts_with(name + '#')) continue;
      const int first = std::stoi(call.substr(call.find('#') + 1));
      const int number = is_named ? among_named : among_all;
      if (number == first || (number > first && call.ends_with('+')))
        return fault.substr(0, fault.find('@'));
    }
    return "";
  }

  std::mutex mutex_;
  std::map<std::string, int> counts_;
  std::map<std::string, std::function<void()>> late_;
  std::ofstream log_{Environment("LAKETILE_CALLS")};
};

class FaultySink final : public FileSink {
 public:
  FaultySink(std::unique_ptr<FileSink> sink, std::string path, Faults& faults)
      : sink_(std::move(sink)), path_(std::move(path)), faults_(&faults) {}

  void Write(std::string_view bytes) override {
    faults_->Call("Write", path_, [&] { sink_->Write(bytes); });
  }
  void Close() override {
    faults_->Call("Close", path_, [&] { sink_->Close(); });
  }

 private:
  std::unique_ptr<FileSink> sink_;
  std::string path_;
  Faults* faults_;
};

class FaultyStore final : public Store {
 public:
  FaultyStore(std::shared_ptr<Store> store, Faults& faults)
      : store_(std::move(store)), faults_(&faults) {}

  [[nodiscard]] std::string location() const override { return store_->location(); }
  std::optional<std::string> CommitHazard() override { return store_->CommitHazard(); }

  std::shared_ptr<Store> Within(const std::string& directory) override {
    return std::make_shared<FaultyStore>(store_->Within(directory), *faults_);
  }
  std::vector<FileInfo> List(const std::string& directory) override {
    return Ask("List", &Store::List, directory);
  }
  std::optional<FileInfo> Stat(const std::string& path) override {
    return Ask("Stat", &Store::Stat, path);
  }
  bool RemoveDirectory(const std::string& path) override {
    return Ask("RemoveDirectory", &Store::RemoveDirectory, path);
  }

  std::unique_ptr<FileSink> Create(const std::string& path) override {
    return std::make_unique<FaultySink>(Ask("Create", &Store::Create, path), path, *faults_);
  }

  void Read(const std::string& path, int64_t offset, std::span<char> out) override {
    faults_->Call("Read", path, [&] { store_->Read(path, offset, out); });
  }

  void Sync(std::span<const std::string> paths) override {
    faults_->Call("Sync", "", [&] { store_->Sync(paths); });
  }

  // The only call that may be late, and so the only one that copies what it needs.
  bool PutIfAbsent(const std::string& path, std::string_view bytes) override {
    const auto created = std::make_shared<bool>();
    faults_->Call("PutIfAbsent", path, [=, this, copy = std::string(bytes)] {
      *created = store_->PutIfAbsent(path, copy);
    });
    return *created;
  }

  void Put(const std::string& path, std::string_view bytes) override {
    faults_->Call("Put", path, [&] { store_->Put(path, bytes); });
  }
  void Rename(const std::string& from, const std::string& to) override {
    faults_->Call("Rename", to, [&] { store_->Rename(from, to); });
  }

  void MakeDirectory(const std::string& path) override {
    faults_->Call("MakeDirectory", path, [&] { store_->MakeDirectory(path); });
  }

  void Remove(const std::string& path) override {
    faults_->Call("Remove", path, [&] { store_->Remove(path); });
  }

 private:
  template <class Result>
  Result Ask(const std::string& name, Result (Store::*call)(const std::string&),
             const std::string& path) {
    Result result{};
    faults_->Call(name, path, [&] { result = ((*store_).*call)(path); });
    return result;
  }

  std::shared_ptr<Store> store_;
  Faults* faults_;
};

}  // namespace
}  // namespace laketile

int main(int argc, char** argv) {
  laketile::Faults faults;
  return laketile::cli::Main({argv + 1, argv + argc}, {},
                             [&](const std::string& location, const laketile::RunOptions& run) {
                               return std::make_shared<laketile::FaultyStore>(
                                   laketile::OpenStore(location, run), faults);
                             });
}
