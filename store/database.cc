#include "store/database.h"

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/write_batch.h>
#include <spdlog/spdlog.h>

#include <array>

#include "model/error.h"

namespace reckon {
namespace {

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;

void Check(const rocksdb::Status& status, const std::filesystem::path& directory) {
  if (status.ok()) return;
  if (status.IsNoSpace()) {
    throw Error(ErrorCode::kDiskFull, "the disk under {} is full; free some space and send the events again",
                directory.string());
  }
  if (status.IsCorruption()) {
    throw Error(ErrorCode::kDamaged, "the log in {} is damaged ({}); restore it from a copy", directory.string(),
                status.ToString());
  }
  throw Error(ErrorCode::kUnavailable, "cannot use the log in {} ({}); check the disk and its permissions",
              directory.string(), status.ToString());
}

// Keeps RocksDB from writing a LOG file, which grows without bound.
class ErrorLogger final : public rocksdb::Logger {
 public:
  ErrorLogger() : rocksdb::Logger(rocksdb::InfoLogLevel::ERROR_LEVEL) {}

  void Logv(const char* /*format*/, va_list /*args*/) override {}
  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list args) override {
    if (level != rocksdb::InfoLogLevel::ERROR_LEVEL && level != rocksdb::InfoLogLevel::FATAL_LEVEL) return;
    std::array<char, 512> line{};
    if (std::vsnprintf(line.data(), line.size(), format, args) > 0) spdlog::error("RocksDB: {}", line.data());
  }
};

struct Layout {
  const char* name;
  std::size_t block_bytes;
  int zstd_level;  // Zero for no compression.
  bool filtered;   // For columns that are mostly asked for keys that they lack.
};

// In the order of Column.
constexpr auto kLayouts = std::to_array<Layout>({
    {"default", 4 * kKiB, 0, false},
    {"records", 256 * kKiB, 2, false},
    {"bodies", 256 * kKiB, 3, false},
    {"index", 16 * kKiB, 1, true},
    {"checkpoints", 4 * kKiB, 0, false},
});

rocksdb::ColumnFamilyDescriptor Describe(const Layout& layout) {
  static const std::shared_ptr<rocksdb::Cache> kBlockCache = rocksdb::NewLRUCache(48 * kMiB, 2);
  rocksdb::BlockBasedTableOptions table;
  table.block_size = layout.block_bytes;
  table.block_cache = kBlockCache;
  // Debian's build has no hardware CRC32C.
  table.checksum = rocksdb::kXXH3;
  rocksdb::ColumnFamilyOptions options;
  options.write_buffer_size = 8 * kMiB;
  options.max_write_buffer_number = 4;
  options.compression = layout.zstd_level == 0 ? rocksdb::kNoCompression : rocksdb::kZSTD;
  options.compression_opts.level = layout.zstd_level;
  options.level_compaction_dynamic_level_bytes = true;
  if (layout.filtered) {
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    options.memtable_whole_key_filtering = true;
    options.memtable_prefix_bloom_size_ratio = 0.02;
  }
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return {layout.name, options};
}

}  // namespace

Database::Database(std::filesystem::path directory) : directory_(std::move(directory)) {
  rocksdb::DBOptions options;
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  options.info_log = std::make_shared<ErrorLogger>();
  // The default mode would drop acknowledged records that follow a damaged one, and say nothing.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.max_total_wal_size = 128 * kMiB;
  options.max_open_files = 256;
  options.manifest_preallocation_size = 0;
  options.allow_concurrent_memtable_write = false;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  std::vector<rocksdb::ColumnFamilyDescriptor> columns;
  std::ranges::transform(kLayouts, std::back_inserter(columns), Describe);
  rocksdb::DB* db = nullptr;
  Check(rocksdb::DB::Open(options, directory_, columns, &handles_, &db), directory_);
  db_.reset(db);
}

Database::~Database() {
  // A flush that fails loses nothing: the write-ahead log still has it all.
  db_->Flush({}, handles_).PermitUncheckedError();
  for (rocksdb::ColumnFamilyHandle* handle : handles_) db_->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
}

std::optional<std::string> Database::Get(Column column, std::string_view key) const {
  std::string value;
  const rocksdb::Status status = db_->Get({}, Handle(column), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  Check(status, directory_);
  return value;
}

void Database::Flush() { Check(db_->Flush({}, handles_), directory_); }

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
}

// Keys start with a letter or with the high byte of a seq.
void Database::Batch::EraseAll(Column column) { EraseRange(column, "", "\xff"); }

std::size_t Database::Batch::bytes() const { return batch_->GetDataSize(); }

void Database::Batch::Commit() {
  if (batch_->Count() == 0) return;
  rocksdb::WriteOptions options;
  options.sync = true;
  options.memtable_insert_hint_per_batch = true;
  Check(database_.db_->Write(options, batch_.get()), database_.directory_);
  batch_->Clear();
}

Database::Cursor::Cursor(const Database& database, Column column)
    : database_(database), iterator_(database.db_->NewIterator({}, database.Handle(column))) {}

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
  if (iterator_->Valid()) return true;
  Check(iterator_->status(), database_.directory_);
  return false;
}

}  // namespace reckon
