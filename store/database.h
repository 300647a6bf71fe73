// The one place that knows RocksDB. Its failures are thrown as Error: kDiskFull, kDamaged or kUnavailable.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
class Env;
class Iterator;
class Snapshot;
class WriteBatch;
}  // namespace rocksdb

namespace reckon {

enum class Column : std::uint8_t { kMeta, kRecords, kBodies, kIndex, kCheckpoints, kKept, kBase };

// After a write has failed it takes no other until Reopen(), and reads go on.
// Safe to use from any thread. Its batches and cursors are for one thread each, and must not outlive it.
class Database {
  using Hold = std::shared_lock<std::shared_timed_mutex>;

 public:
  class Batch {
   public:
    explicit Batch(Database& database);
    ~Batch();

    void Put(Column column, std::string_view key, std::string_view value);
    void Erase(Column column, std::string_view key);
    // Erases the keys from `from` up to, but not including, `to`.
    void EraseRange(Column column, std::string_view from, std::string_view to);
    std::size_t bytes() const;
    // Stores all of the batch or none of it, syncs, and empties it.
    void Commit();

   private:
    Database& database_;
    Hold hold_ = database_.Use();
    std::unique_ptr<rocksdb::WriteBatch> batch_;
  };

  // All columns as they were at one moment.
  class Snapshot {
   public:
    explicit Snapshot(const Database& database);
    ~Snapshot();
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;

   private:
    friend Database;

    const Database& database_;
    Hold hold_ = database_.Use();
    const rocksdb::Snapshot* snapshot_;
  };

  // A long scan would push all else out of the cache, and keep the memory.
  enum class Reading : std::uint8_t { kFew, kMany };

  // Reads one column as it was when the cursor, or its snapshot, was made. Each move returns whether it landed on a
  // key.
  class Cursor {
   public:
    Cursor(const Database& database, Column column, Reading reading = Reading::kFew, const Snapshot* at = nullptr);
    ~Cursor();

    bool SeekAtOrAfter(std::string_view key);
    bool SeekAtOrBefore(std::string_view key);
    bool Next();
    std::string_view key() const;
    std::string_view value() const;

   private:
    bool Landed() const;

    const Database& database_;
    Hold hold_ = database_.Use();
    std::unique_ptr<rocksdb::Iterator> iterator_;
  };

  // Creates the database if it is missing. `env` stands in for the file system, unless it is null.
  Database(std::filesystem::path directory, rocksdb::Env* env);
  ~Database();

  const std::filesystem::path& directory() const { return directory_; }
  bool stopped() const;
  // Starts again from the files, where the write that failed may be. RocksDB's own Resume() can go on writing to a
  // broken write-ahead log. REQUIRES: this thread has no batch or cursor.
  void Reopen();

  std::optional<std::string> Get(Column column, std::string_view key) const;
  // Moves what is in the write-ahead log into compressed files.
  void Flush();
  // Gives back the space of what has been erased before the key `end`.
  void Compact(Column column, std::string_view end);
  // Compresses harder one file that has come from memory. Gives false if there is none, or a sweep is under way.
  bool PackOneFile();
  // Drops the entries that are `unwanted`, which is called from another thread. One written meanwhile is safe.
  using Unwanted = std::function<bool(std::string_view key, std::string_view value)>;
  void Sweep(Column column, Unwanted unwanted);
  // Empties a column without reading it, so that it also works on one that is damaged.
  void Clear(Column column);
  // Reads every file, and throws kDamaged unless its checksums hold.
  void VerifyFiles() const;
  // Makes a folder that is the database as it is now.
  void CopyTo(const std::filesystem::path& folder);

  std::uint64_t DiskBytes() const;
  // Without the write-ahead log, and the old files that a cursor still holds on to.
  std::uint64_t TableBytes() const;
  std::uint64_t FreeBytes() const;

 private:
  rocksdb::ColumnFamilyHandle* Handle(Column column) const { return handles_.at(static_cast<std::size_t>(column)); }

  class Sweeper;
  class ErrorWatch;

  void Open(bool create);
  void Close();
  void CompactBetween(Column column, std::optional<std::string_view> first, std::string_view last);
  // Keeps Reopen() away. If the last one left the database closed, opens it for reading or throws.
  Hold Use() const;
  // Throws what has stopped the writes, if anything has.
  void RequireWritable() const;

  rocksdb::Env* env_;
  mutable std::shared_timed_mutex open_mutex_;
  std::filesystem::path directory_;
  std::shared_ptr<Sweeper> sweeper_;
  std::shared_ptr<ErrorWatch> errors_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<rocksdb::ColumnFamilyHandle*> handles_;
  // Packing and sweeping take turns, since a sieve sees every compaction that is asked for meanwhile, of any column.
  std::mutex compacting_;
  std::map<Column, std::uint64_t> packed_through_;  // By RocksDB's sequence numbers.
};

}  // namespace reckon
