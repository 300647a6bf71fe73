// The file system as reckon's databases see it.
#pragma once

namespace rocksdb {
class Env;
}  // namespace rocksdb

namespace reckon {

// The real one, but that RocksDB cannot write its OPTIONS files. Nothing reads those, and they would be most of an idle
// cluster's disk and of the time that opening it takes.
rocksdb::Env& EnvWithoutOptionsFiles();

}  // namespace reckon
