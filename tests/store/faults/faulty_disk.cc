#include "tests/store/faults/faulty_disk.h"

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <random>

#include "store/rocksdb_env.h"

namespace reckon::testing {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

class FaultyDisk::FileSystem final : public rocksdb::FileSystemWrapper {
 public:
  explicit FileSystem(unsigned seed) : FileSystemWrapper(EnvWithoutOptionsFiles().GetFileSystem()), random_(seed) {}
  const char* Name() const override { return "reckon.FaultyDisk"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) override {
    return Change([&] {
      IOStatus status = target()->NewWritableFile(path, options, file, debug);
      if (status.ok()) *file = std::make_unique<File>(*this, path, std::move(*file));
      written_[path] = {};
      return status;
    });
  }

  IOStatus NewDirectory(const std::string& /*path*/, const IOOptions& /*options*/,
                        std::unique_ptr<rocksdb::FSDirectory>* folder, IODebugContext* /*debug*/) override {
    *folder = std::make_unique<Folder>(*this);
    return {};
  }

  // A rename is taken to be durable at once, and with it the names made before, as in a journalling file system.
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    return Change(
        [&] {
          written_[to] = written_[from];
          ListAll();
          written_.erase(from);
          return target()->RenameFile(from, to, options, debug);
        },
        false);
  }

  IOStatus DeleteFile(const std::string& path, const IOOptions& options, IODebugContext* debug) override {
    return Change(
        [&] {
          written_.erase(path);
          return target()->DeleteFile(path, options, debug);
        },
        false);
  }

  IOStatus GetFreeSpace(const std::string& /*path*/, const IOOptions& /*options*/, std::uint64_t* bytes,
                        IODebugContext* /*debug*/) override {
    const std::lock_guard lock(mutex_);
    *bytes = fault_ == Fault::kDiskFull && changes_left_ < 0 ? 0 : std::uint64_t{1} << 40;
    return {};
  }

  void Arm(Fault fault, int changes) {
    const std::lock_guard lock(mutex_);
    fault_ = fault;
    changes_left_ = changes;
  }

  bool Strike() {
    const std::lock_guard lock(mutex_);
    return std::exchange(changes_left_, -1) < 0;
  }

  void Heal() {
    const std::lock_guard lock(mutex_);
    if (std::exchange(fault_, std::nullopt) != Fault::kPowerCut) return;
    for (const auto& [path, file] : std::exchange(written_, {})) {
      if (!std::filesystem::exists(path)) continue;
      const std::uintmax_t size = std::filesystem::file_size(path);
      std::filesystem::resize_file(path, file.synced + (random_() % 2 == 0 ? 0 : random_() % (size - file.synced + 1)));
      if (!file.listed && random_() % 2 == 0) std::filesystem::remove(path);
    }
  }

 private:
  struct Written {
    std::uint64_t synced = 0;
    bool listed = false;
  };

  // Syncs are only noted, since a real one would add nothing but time.
  class File final : public rocksdb::FSWritableFileOwnerWrapper {
   public:
    File(FileSystem& files, std::string path, std::unique_ptr<rocksdb::FSWritableFile> real)
        : FSWritableFileOwnerWrapper(std::move(real)), files_(files), path_(std::move(path)) {}

    IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, IODebugContext* debug) override {
      const auto write = [&](std::size_t size) {
        size_ += size;
        return target()->Append({data.data(), size}, options, debug);
      };
      return files_.Change([&] { return write(data.size()); }, true,
                           [&] { write(files_.random_() % (data.size() + 1)).PermitUncheckedError(); });
    }
    IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, const rocksdb::DataVerificationInfo& /*info*/,
                    IODebugContext* debug) override {
      return Append(data, options, debug);
    }
    IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
      return files_.Change([&] {
        files_.written_[path_].synced = size_;
        return IOStatus();
      });
    }
    IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override { return Sync(options, debug); }

   private:
    FileSystem& files_;
    std::string path_;
    std::uint64_t size_ = 0;
  };

  class Folder final : public rocksdb::FSDirectory {
   public:
    explicit Folder(FileSystem& files) : files_(files) {}
    IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return {}; }
    IOStatus Fsync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
      return files_.Change(
          [&] {
            files_.ListAll();
            return IOStatus();
          },
          false);
    }

   private:
    FileSystem& files_;
  };

  void ListAll() {
    for (auto& [path, file] : written_) file.listed = true;
  }

  IOStatus Change(
      const std::function<IOStatus()>& whole, bool needs_room = true, const std::function<void()>& torn = [] {}) {
    const std::lock_guard lock(mutex_);
    if (!fault_ || (fault_ == Fault::kDiskFull && !needs_room)) return whole();
    if (changes_left_ > 0) {
      --changes_left_;
      return whole();
    }
    if (std::exchange(changes_left_, -1) == 0) torn();
    return fault_ == Fault::kDiskFull ? IOStatus::NoSpace("injected") : IOStatus::IOError("injected");
  }

  std::mutex mutex_;
  std::minstd_rand random_;
  std::map<std::string, Written> written_;
  std::optional<Fault> fault_;
  int changes_left_ = 0;
};

namespace {

// RocksDB rests for a second after each error in the background.
class Restless final : public rocksdb::EnvWrapper {
 public:
  using EnvWrapper::EnvWrapper;
  void SleepForMicroseconds(int /*micros*/) override { target()->SleepForMicroseconds(100); }
};

}  // namespace

FaultyDisk::FaultyDisk(unsigned seed)
    : files_(std::make_shared<FileSystem>(seed)), env_(std::make_unique<Restless>(rocksdb::NewCompositeEnv(files_))) {}
FaultyDisk::~FaultyDisk() = default;
rocksdb::Env* FaultyDisk::env() { return env_.get(); }
void FaultyDisk::Arm(Fault fault, int changes) { files_->Arm(fault, changes); }
bool FaultyDisk::Strike() { return files_->Strike(); }
void FaultyDisk::Heal() { files_->Heal(); }

}  // namespace reckon::testing
