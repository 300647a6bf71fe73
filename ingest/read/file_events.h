// The events of one file that is not an audit log.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ingest/read/event_reader.h"
#include "ingest/read/input_files.h"

namespace reckon {

// One thread only.
class FileEvents {
 public:
  // `warn` is given a warning that starts with the file and line.
  FileEvents(InputFile file, const ReadOptions& options, const std::function<void(const std::string&)>& warn);

  // An event without a time happens now, after all that carry one. Nothing at the end. An error about the input names
  // its file and line.
  std::optional<Time> NextTime();
  // REQUIRES: NextTime().
  Event Take() { return *std::exchange(next_, std::nullopt); }

 private:
  std::optional<Event> Read();
  bool NarrowToItsItems(Event& list_end);

  std::string name_;
  const bool authoritative_;
  // A dump has a list for each namespace, and none of them says which.
  bool of_dump_;
  EventReader reader_;
  EventMaker maker_;
  std::optional<Event> next_;
  bool ended_ = false;
  std::vector<std::string> first_lists_;
  std::set<std::string> scopes_;  // Of the objects since the last list's end.
};

}  // namespace reckon
