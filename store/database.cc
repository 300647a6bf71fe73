#include "store/database.h"

#include <absl/cleanup/cleanup.h>
#include <rocksdb/cache.h>
#include <rocksdb/compaction_filter.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/write_batch.h>
#include <spdlog/spdlog.h>

#include <array>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "store/packing.h"
#include "store/rocksdb_env.h"

namespace reckon {
namespace {

// Keys start with a letter or with the high byte of a seq.
constexpr std::string_view kAfterEveryKey = "\xff";
constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;

void Check(const rocksdb::Status& status, const std::filesystem::path& directory) {
  if (status.ok()) return;
  ThrowIfOutOfDescriptors(status.ToString());
  if (status.IsNoSpace()) {
    throw Error(ErrorCode::kDiskFull, "the disk under {} is full; free some space and try again", directory.string());
  }
  if (status.IsCorruption()) {
    throw Error(
        ErrorCode::kDamaged,
        "the log in {} is damaged ({}); `reckon rebuild` mends an index or checkpoint, and the rest needs a backup",
        directory.string(), status.ToString());
  }
  throw Error(ErrorCode::kUnavailable, "cannot use the log in {} ({}); check the disk and its permissions",
              directory.string(), status.ToString());
}

// By the wall clock, since TSan does not see a lock that is timed by the steady one.
auto DeadlineToBeAlone() { return std::chrono::system_clock::now() + std::chrono::seconds(2); }

// Keeps RocksDB from writing a LOG file, which grows without bound.
class ErrorLogger final : public rocksdb::Logger {
 public:
  ErrorLogger() : rocksdb::Logger(rocksdb::InfoLogLevel::ERROR_LEVEL) {}

  void Logv(const char* /*format*/, va_list /*args*/) override {}
  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list args) override {
    if (level != rocksdb::InfoLogLevel::ERROR_LEVEL && level != rocksdb::InfoLogLevel::FATAL_LEVEL) return;
    std::array<char, 512> line{};
    if (std::vsnprintf(line.data(), line.size(), format, args) <= 0) return;
    spdlog::error("RocksDB: {}", IsOutOfDescriptors(line.data()) ? OutOfDescriptors().what() : line.data());
  }
};

struct Layout {
  const char* name;
  std::size_t block_bytes;
  int zstd_level;  // Zero for no compression.
  int packed_zstd_level;
  bool filtered;  // For columns that are mostly asked for keys that they lack.
};

// In the order of Column.
constexpr auto kLayouts = std::to_array<Layout>({
    {"default", 4 * kKiB, 0, 0, false},
    {"records", kMiB, 3, 9, false},
    {"bodies", 256 * kKiB, 3, 9, false},
    {"index", 16 * kKiB, 1, 3, true},
    {"checkpoints", 4 * kKiB, 0, 0, false},
    {"kept", 64 * kKiB, 3, 9, false},
    {"base", 4 * kKiB, 0, 0, false},
});

rocksdb::ColumnFamilyDescriptor Describe(const Layout& layout) {
  static const std::shared_ptr<rocksdb::Cache> kBlockCache = rocksdb::NewLRUCache(48 * kMiB, 2);
  rocksdb::BlockBasedTableOptions table;
  table.block_size = layout.block_bytes;
  // Neighbouring keys share nearly all their bytes, and a restart writes one out in full.
  table.block_restart_interval = 64;
  table.block_cache = kBlockCache;
  // Debian's build has no hardware CRC32C.
  table.checksum = rocksdb::kXXH3;
  rocksdb::ColumnFamilyOptions options;
  options.write_buffer_size = 8 * kMiB;
  options.max_write_buffer_number = 4;
  options.compression = layout.zstd_level == 0 ? rocksdb::kNoCompression : rocksdb::kZSTD;
  options.compression_opts.level = layout.zstd_level;
  options.bottommost_compression = options.compression;
  options.bottommost_compression_opts.level = layout.packed_zstd_level;
  options.bottommost_compression_opts.enabled = true;
  options.level_compaction_dynamic_level_bytes = true;
  // With the usual 256 MiB, every few flushes would have the whole index written again.
  options.max_bytes_for_level_base = 16 * kMiB;
  options.target_file_size_base = 16 * kMiB;
  if (layout.filtered) {
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    options.memtable_whole_key_filtering = true;
    options.memtable_prefix_bloom_size_ratio = 0.02;
  }
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return {layout.name, options};
}

std::vector<TableFile> FilesOf(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* column) {
  rocksdb::ColumnFamilyMetaData all;
  db.GetColumnFamilyMetaData(column, &all);
  std::vector<TableFile> files;
  for (const rocksdb::LevelMetaData& level : all.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files)
      files.push_back({file.relative_filename, file.size, file.smallestkey, file.largestkey, file.largest_seqno});
  }
  return files;
}

// RocksDB takes a folder without CURRENT for a new one, and deletes the files in it.
void RequireNewOrWhole(rocksdb::Env& env, const std::filesystem::path& directory) {
  std::vector<std::string> names;
  const rocksdb::Status listed = env.GetChildren(directory, &names);
  if (listed.IsNotFound()) return;
  Check(listed, directory);
  const auto holds_data = [](const std::string& name) { return name.ends_with(".sst") || name.ends_with(".log"); };
  if (std::ranges::count(names, "CURRENT") == 0 && std::ranges::any_of(names, holds_data)) {
    throw Error(ErrorCode::kDamaged, "the log in {} lacks its file CURRENT; put that back, or restore a backup",
                directory.string());
  }
}

}  // namespace

class Database::Sweeper final : public rocksdb::CompactionFilterFactory {
 public:
  const char* Name() const override { return "reckon.Sweeper"; }

  std::unique_ptr<rocksdb::CompactionFilter> CreateCompactionFilter(
      const rocksdb::CompactionFilter::Context& context) override {
    const std::lock_guard lock(mutex_);
    return context.is_manual_compaction && unwanted_ ? std::make_unique<Sieve>(unwanted_) : nullptr;
  }

  void Set(Unwanted unwanted) {
    const std::lock_guard lock(mutex_);
    unwanted_ = std::move(unwanted);
  }

 private:
  class Sieve final : public rocksdb::CompactionFilter {
   public:
    explicit Sieve(Unwanted unwanted) : unwanted_(std::move(unwanted)) {}
    const char* Name() const override { return "reckon.Sieve"; }
    bool Filter(int /*level*/, const rocksdb::Slice& key, const rocksdb::Slice& value, std::string* /*new_value*/,
                bool* /*changed*/) const override {
      return !key.empty() && unwanted_(key.ToStringView(), value.ToStringView());
    }

   private:
    Unwanted unwanted_;
  };

  std::mutex mutex_;
  Unwanted unwanted_;
};

class Database::ErrorWatch final : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* automatic) override {
    *automatic = false;
  }
  void OnBackgroundError(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status* error) override {
    if (!error->ok()) Set(*error);
  }

  void Set(const rocksdb::Status& status) {
    const std::lock_guard lock(mutex_);
    status_ = status;
  }

  rocksdb::Status Get() const {
    const std::lock_guard lock(mutex_);
    return status_;
  }

 private:
  mutable std::mutex mutex_;
  rocksdb::Status status_;
};

Database::Database(std::filesystem::path directory, rocksdb::Env* env)
    : env_(env != nullptr ? env : &EnvWithoutOptionsFiles()),
      directory_(std::move(directory)),
      sweeper_(std::make_shared<Sweeper>()),
      errors_(std::make_shared<ErrorWatch>()) {
  RequireNewOrWhole(*env_, directory_);
  Open(true);
}

void Database::Open(bool create) {
  rocksdb::DBOptions options;
  options.env = env_;
  // Compressing a memtable takes long enough to hold up an append, on a machine with few cores.
  for (const auto pool : {rocksdb::Env::HIGH, rocksdb::Env::LOW})
    env_->LowerThreadPoolCPUPriority(pool, rocksdb::CpuPriority::kLow).PermitUncheckedError();
  options.listeners = {errors_};
  // Without this, a write-ahead log that is missing or cut short passes for one that ended there.
  options.track_and_verify_wals_in_manifest = true;
  options.fail_if_options_file_error = false;
  options.create_if_missing = create;
  options.create_missing_column_families = true;
  options.info_log = std::make_shared<ErrorLogger>();
  // The default mode would drop acknowledged records that follow a damaged one, and say nothing.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.max_total_wal_size = 128 * kMiB;
  options.max_open_files = 256;
  // An idle cluster would hold 9 MiB for its write-ahead log.
  options.allow_fallocate = false;
  options.max_manifest_file_size = 4 * kMiB;
  options.allow_concurrent_memtable_write = false;
  // Appends come one at a time, so grouping gains little. TSan takes its copy of another thread's batch for a race.
  options.max_write_batch_group_size_bytes = 1;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  std::vector<rocksdb::ColumnFamilyDescriptor> columns;
  std::ranges::transform(kLayouts, std::back_inserter(columns), Describe);
  for (rocksdb::ColumnFamilyDescriptor& column : columns) column.options.compaction_filter_factory = sweeper_;
  rocksdb::DB* db = nullptr;
  rocksdb::Status status = rocksdb::DB::Open(options, directory_, columns, &handles_, &db);
  db_.reset(db);
  // RocksDB calls some files that it cannot open corrupt, and a corrupt database is never opened again.
  if (IsOutOfDescriptors(status.ToString())) status = rocksdb::Status::IOError(status.ToString());
  if (!status.ok()) errors_->Set(status);
  Check(status, directory_);
}

void Database::Close() {
  if (!db_) return;
  // A flush that fails loses nothing: the write-ahead log still has it all.
  if (!stopped()) db_->Flush({}, handles_).PermitUncheckedError();
  for (rocksdb::ColumnFamilyHandle* handle : std::exchange(handles_, {}))
    db_->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
  db_.reset();
}

Database::~Database() { Close(); }

bool Database::stopped() const { return !errors_->Get().ok(); }
void Database::RequireWritable() const { Check(errors_->Get(), directory_); }

void Database::Reopen() {
  const std::unique_lock alone(open_mutex_, DeadlineToBeAlone());
  // Reading is all that a damaged database is still good for, and it might not open again.
  if (!alone || errors_->Get().IsCorruption()) return RequireWritable();
  Close();
  errors_->Set({});
  Open(false);
}

Database::Hold Database::Use() const {
  Hold hold(open_mutex_);
  if (db_) return hold;
  hold.unlock();
  // Readers need not wait for the next write to try again. Writes stay stopped until Reopen().
  if (const std::unique_lock alone(open_mutex_, DeadlineToBeAlone()); alone && !db_ && !errors_->Get().IsCorruption()) {
    const_cast<Database*>(this)->Open(false);
  }
  hold.lock();
  if (!db_) RequireWritable();
  return hold;
}

std::optional<std::string> Database::Get(Column column, std::string_view key) const {
  const Hold hold = Use();
  std::string value;
  const rocksdb::Status status = db_->Get({}, Handle(column), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  Check(status, directory_);
  return value;
}

void Database::Flush() {
  const Hold hold = Use();
  RequireWritable();
  Check(db_->Flush({}, handles_), directory_);
}

void Database::Compact(Column column, std::string_view end) { CompactBetween(column, std::nullopt, end); }

void Database::CompactBetween(Column column, std::optional<std::string_view> first, std::string_view last) {
  const Hold hold = Use();
  RequireWritable();
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  const rocksdb::Slice begin(first.value_or(""));
  const rocksdb::Slice end(last);
  Check(db_->CompactRange(options, Handle(column), first ? &begin : nullptr, &end), directory_);
}

bool Database::PackOneFile() {
  const std::unique_lock alone(compacting_, std::try_to_lock);
  if (!alone) return false;
  const Hold hold = Use();
  for (const Column column : {Column::kRecords, Column::kBodies, Column::kIndex}) {
    const std::vector<TableFile> files = FilesOf(*db_, Handle(column));
    const TableFile* file = NextToPack(files, packed_through_[column]);
    if (file == nullptr) continue;
    packed_through_[column] = file->last_write;
    const std::vector<const TableFile*> taken = PackedWith(*file, files);
    // Damage that a compaction meets stops all writes.
    for (const TableFile* one : taken) {
      const rocksdb::Status read =
          rocksdb::VerifySstFileChecksum(db_->GetOptions(Handle(column)), {}, directory_ / one->name);
      // One of RocksDB's own has come first.
      if (read.IsPathNotFound()) return true;
      Check(read, directory_);
    }
    // It ends in the last level, which has the harder compression.
    if (!taken.empty()) CompactBetween(column, file->first_key, file->last_key);
    return true;
  }
  return false;
}

void Database::Sweep(Column column, Unwanted unwanted) {
  const std::lock_guard alone(compacting_);
  sweeper_->Set(std::move(unwanted));
  const std::unique_ptr<Sweeper, void (*)(Sweeper*)> unset(sweeper_.get(),
                                                           [](Sweeper* sweeper) { sweeper->Set(nullptr); });
  Compact(column, kAfterEveryKey);
}

void Database::Clear(Column column) {
  const std::lock_guard alone(compacting_);
  Batch batch(*this);
  batch.EraseRange(column, "", kAfterEveryKey);
  batch.Commit();
  // Every lookup would otherwise have to step over the erased range in memory.
  Flush();
  // A compaction could take up a file while it is being deleted, and RocksDB would then call the database corrupt.
  Check(db_->PauseBackgroundWork(), directory_);
  const absl::Cleanup resume = [this] { db_->ContinueBackgroundWork().PermitUncheckedError(); };
  rocksdb::ColumnFamilyMetaData files;
  db_->GetColumnFamilyMetaData(Handle(column), &files);
  // RocksDB lets only the oldest go. A file that stays is covered by the erasure.
  for (auto level = files.levels.rbegin(); level != files.levels.rend(); ++level) {
    for (auto file = level->files.rbegin(); file != level->files.rend(); ++file) {
      if (!db_->DeleteFile(file->name).ok()) return;
    }
  }
}

void Database::VerifyFiles() const {
  const Hold hold = Use();
  Check(db_->VerifyChecksum(), directory_);
}

void Database::CopyTo(const std::filesystem::path& folder) {
  const Hold hold = Use();
  RequireWritable();
  rocksdb::Checkpoint* made = nullptr;
  Check(rocksdb::Checkpoint::Create(db_.get(), &made), directory_);
  Check(std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(folder), directory_);
}

std::uint64_t Database::DiskBytes() const {
  std::vector<rocksdb::Env::FileAttributes> files;
  Check(env_->GetChildrenFileAttributes(directory_, &files), directory_);
  std::uint64_t bytes = 0;
  for (const rocksdb::Env::FileAttributes& file : files) bytes += file.size_bytes;
  return bytes;
}

std::uint64_t Database::TableBytes() const {
  const Hold hold = Use();
  std::uint64_t bytes = 0;
  db_->GetAggregatedIntProperty(rocksdb::DB::Properties::kLiveSstFilesSize, &bytes);
  return bytes;
}

std::uint64_t Database::FreeBytes() const {
  std::uint64_t bytes = 0;
  Check(env_->GetFreeSpace(directory_, &bytes), directory_);
  return bytes;
}

Database::Batch::Batch(Database& database) : database_(database), batch_(std::make_unique<rocksdb::WriteBatch>()) {}

Database::Batch::~Batch() = default;

void Database::Batch::Put(Column column, std::string_view key, std::string_view value) {
  Check(batch_->Put(database_.Handle(column), key, value), database_.directory_);
}

void Database::Batch::Erase(Column column, std::string_view key) {
  Check(batch_->Delete(database_.Handle(column), key), database_.directory_);
}

void Database::Batch::EraseRange(Column column, std::string_view from, std::string_view to) {
  Check(batch_->DeleteRange(database_.Handle(column), from, to), database_.directory_);
  // RocksDB 7.8 aborts if the disk fails while it compacts an erased range to nothing. So one key always stays.
  Put(column, "", "");
}

std::size_t Database::Batch::bytes() const { return batch_->GetDataSize(); }

void Database::Batch::Commit() {
  if (batch_->Count() == 0) return;
  database_.RequireWritable();
  rocksdb::WriteOptions options;
  options.sync = true;
  const rocksdb::Status status = database_.db_->Write(options, batch_.get());
  if (!status.ok()) database_.errors_->Set(status);
  Check(status, database_.directory_);
  batch_->Clear();
}

Database::Snapshot::Snapshot(const Database& database) : database_(database), snapshot_(database.db_->GetSnapshot()) {}

Database::Snapshot::~Snapshot() { database_.db_->ReleaseSnapshot(snapshot_); }

Database::Cursor::Cursor(const Database& database, Column column, Reading reading, const Snapshot* at)
    : database_(database) {
  rocksdb::ReadOptions options;
  options.fill_cache = reading == Reading::kFew;
  options.snapshot = at == nullptr ? nullptr : at->snapshot_;
  iterator_.reset(database.db_->NewIterator(options, database.Handle(column)));
}

Database::Cursor::~Cursor() = default;

bool Database::Cursor::SeekAtOrAfter(std::string_view key) {
  iterator_->Seek(key);
  return Landed();
}

bool Database::Cursor::SeekAtOrBefore(std::string_view key) {
  iterator_->SeekForPrev(key);
  return Landed();
}

bool Database::Cursor::Next() {
  iterator_->Next();
  return Landed();
}

std::string_view Database::Cursor::key() const { return iterator_->key().ToStringView(); }

std::string_view Database::Cursor::value() const { return iterator_->value().ToStringView(); }

bool Database::Cursor::Landed() const {
  if (iterator_->Valid()) return !key().empty();
  Check(iterator_->status(), database_.directory_);
  return false;
}

}  // namespace reckon
