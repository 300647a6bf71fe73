#include "ingest/read/container_logs.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace reckon {
namespace {

constexpr std::size_t kLogMarkBytesMax = 1024;

class ContainerLogFilter {
 public:
  ContainerLogFilter(ByteSource source, std::function<void(std::string_view)> passed_over)
      : source_(std::move(source)), passed_over_(std::move(passed_over)) {}

  std::size_t Read(std::span<char> buffer) {
    while (given_ == ready_.size()) {
      if (ended_) return 0;
      const std::size_t size = source_(buffer);
      const std::string_view bytes(buffer.data(), size);
      if (start_.size() < 2) start_ += bytes.substr(0, 2 - start_.size());
      if (start_ == "{\"") return size;
      ended_ = size == 0;
      ready_.clear();
      given_ = 0;
      Filter(bytes);
    }
    const std::size_t size = ready_.copy(buffer.data(), buffer.size(), given_);
    given_ += size;
    return size;
  }

 private:
  void Filter(std::string_view bytes) {
    held_ += bytes;
    std::string_view rest = held_;
    while (!rest.empty() && (end_mark_.empty() ? PassLine(rest) : SkipLog(rest))) {
    }
    held_.erase(0, held_.size() - rest.size());
    if (ended_ && !end_mark_.empty())
      throw Error(ErrorCode::kBadInput, "the dump ends inside a container's log; save it again in full");
  }

  // This and the next return false if they need more bytes.
  bool PassLine(std::string_view& rest) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    const bool whole = line.ends_with('\n');
    const bool may_be_mark = at_line_start_ && line.size() < kLogMarkBytesMax &&
                             (line.starts_with(kContainerLogStart) || kContainerLogStart.starts_with(line));
    if (may_be_mark && !whole && !ended_) return false;
    if (may_be_mark && whole) {
      std::string_view container = Trimmed(line.substr(kContainerLogStart.size()));
      end_mark_ = std::string("==== END logs for container ").append(container);
      passed_over_(container.substr(0, container.rfind(" ====")));
      ready_ += '\n';
    } else {
      ready_ += line;
    }
    at_line_start_ = whole;
    rest.remove_prefix(line.size());
    return true;
  }

  // The mark follows a log's last byte, which need not be a line's end.
  bool SkipLog(std::string_view& rest) {
    const std::size_t mark = rest.find(end_mark_);
    const bool found = mark != std::string_view::npos;
    const std::size_t skipped = found ? mark + end_mark_.size() : rest.size() - std::min(rest.size(), end_mark_.size());
    ready_.append(std::ranges::count(rest.substr(0, skipped), '\n'), '\n');
    rest.remove_prefix(skipped);
    if (found) end_mark_.clear();
    return found;
  }

  ByteSource source_;
  std::function<void(std::string_view)> passed_over_;
  std::string start_;  // The stream's first two bytes.
  std::string held_;
  std::string ready_;
  std::size_t given_ = 0;
  std::string end_mark_;  // Empty outside a log.
  bool at_line_start_ = true;
  bool ended_ = false;
};

}  // namespace

ByteSource WithoutContainerLogs(ByteSource source, std::function<void(std::string_view container)> passed_over) {
  return [filter = std::make_shared<ContainerLogFilter>(std::move(source), std::move(passed_over))](
             std::span<char> buffer) { return filter->Read(buffer); };
}

}  // namespace reckon
