#include "store/rocksdb_env.h"

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <filesystem>

namespace reckon {
namespace {

class WithoutOptionsFiles final : public rocksdb::FileSystemWrapper {
 public:
  WithoutOptionsFiles() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}
  const char* Name() const override { return "reckon.WithoutOptionsFiles"; }

  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    if (std::filesystem::path(path).filename().string().starts_with("OPTIONS-"))
      return rocksdb::IOStatus::NotSupported();
    return target()->NewWritableFile(path, options, file, debug);
  }
};

}  // namespace

rocksdb::Env& EnvWithoutOptionsFiles() {
  // Never destroyed, since RocksDB's threads outlive main().
  static rocksdb::Env* const kEnv = rocksdb::NewCompositeEnv(std::make_shared<WithoutOptionsFiles>()).release();
  return *kEnv;
}

}  // namespace reckon
