// All that `reckon ingest` is given, as one stream of events.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ingest/audit/audit_trail.h"
#include "ingest/read/event_reader.h"
#include "ingest/read/file_events.h"
#include "ingest/read/input_files.h"
#include "ingest/read/sorted_spool.h"

namespace reckon {

struct MergeOptions {
  ReadOptions read;  // Its `warn` is not used.
  // Is given a warning that starts with its file and line, if it has them.
  std::function<void(const std::string& warning)> warn;
  std::optional<std::uint64_t> unpacked_bytes_max;
  BaselineReader baseline;  // May be null.
};

// The events of files, folders, archives and audit logs, in order of time. One thread only.
//
// A file that is named is read as its events are asked for. The others are read first, into temporary files, and one
// that is bad does not stop the rest.
class FileMerge {
 public:
  // "-" is stdin.
  FileMerge(std::vector<std::string> paths, MergeOptions options);

  // The earliest of the next events; of equals, that of the first file. Nothing at the end. An error about the input
  // names its file and line.
  std::optional<Event> Next();
  // The kinds that an ERROR has left without a complete list so far.
  std::vector<std::string> KindsLeftInGap() const { return {in_gap_.begin(), in_gap_.end()}; }
  // What was wrong with the files that were read first. Nothing if all were whole.
  std::optional<Error> Failure() const;

 private:
  void Open();
  void Take(InputFile file);
  void Spool(InputFile file);
  void Fail(const Error& error);
  void PassOver(const std::string& name, std::string_view reason);
  std::optional<Event> TakeEarliest();
  Event TakeSpooled();
  void TrackGaps(const Event& event);

  const std::vector<std::string> paths_;
  const MergeOptions options_;
  std::list<FileEvents> named_;
  SortedSpool spool_;
  std::optional<SortedSpool::Cursor> spooled_;  // Set once the input is open.
  EventMaker maker_;
  std::optional<AuditTrail> audit_;
  std::deque<Event> ready_;
  std::set<std::string> in_gap_;

  struct PassedOver {
    std::vector<std::string> first_names;
    std::size_t count = 0;
  };
  std::map<std::string, PassedOver, std::less<>> passed_over_;  // By reason.
  std::size_t files_read_ = 0;
  std::vector<Error> first_failures_;
  std::size_t failures_ = 0;
};

}  // namespace reckon
