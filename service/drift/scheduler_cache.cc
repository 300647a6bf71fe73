#include "service/drift/scheduler_cache.h"

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "ingest/limits.h"

namespace reckon {
namespace {

// About 150,000 tasks.
constexpr std::size_t kSkimmedBytesMax = std::size_t{128} << 20;

// Copies JSON, with null for each object and array but those on the path Nodes.NAME.Tasks.NAME.
class CacheSkimmer {
 public:
  void Add(std::string_view text) {
    std::size_t from = 0;  // Where the part that is yet to be copied begins.
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (in_string_) {
        at = SkipString(text, at);
      } else if (const char byte = text[at]; byte == '"') {
        in_string_ = true;
      } else if (byte == '{' || byte == '[') {
        ++depth_;
        if (skipped_depth_) continue;
        kept_ += text.substr(from, at - from);
        from = at;
        if (IsOnPath()) continue;
        kept_ += "null";
        skipped_depth_ = depth_;
      } else if ((byte == '}' || byte == ']') && depth_-- == skipped_depth_) {
        skipped_depth_.reset();
        from = at + 1;
      }
    }
    if (!skipped_depth_) kept_ += text.substr(from);
  }

  const std::string& kept() const { return kept_; }

 private:
  // Returns where the closing quote is, or the end of `text`.
  std::size_t SkipString(std::string_view text, std::size_t at) {
    const char* const bytes = text.data();
    const std::size_t size = text.size();
    if (std::exchange(escaped_, false)) ++at;
    while (at < size && bytes[at] != '"') at += bytes[at] == '\\' ? 2 : 1;
    in_string_ = at >= size;
    escaped_ = at > size;
    return at;
  }

  bool IsOnPath() const {
    const std::string_view key = std::string_view(kept_).substr(0, kept_.find_last_not_of(": \t\r\n") + 1);
    if (depth_ == 2) return key.ends_with(R"("Nodes")");
    return depth_ == 4 ? key.ends_with(R"("Tasks")") : depth_ <= 5;
  }

  std::string kept_;
  std::int64_t depth_ = 0;
  std::optional<std::int64_t> skipped_depth_;
  bool in_string_ = false;
  bool escaped_ = false;
};

std::string NameInCache(std::string_view name, std::string_view what) {
  if (!name.empty() && name.size() <= kNameBytesMax) return std::string(name);
  throw Error(ErrorCode::kBadInput, "the cache has {} that is missing or too long; send what Volcano sends", what);
}

}  // namespace

std::vector<SchedulerCache::Node> ReadVolcanoCache(const ByteSource& body) {
  CacheSkimmer skimmer;
  std::array<char, 65'536> buffer;
  while (const std::size_t size = body(buffer)) {
    skimmer.Add({buffer.data(), size});
    if (skimmer.kept().size() > kSkimmedBytesMax)
      throw Error(ErrorCode::kTooLarge, "the cache has too many tasks to compare; take out the onSessionOpenVerb");
  }
  JsonParser parser;
  const Json given = parser.Parse(skimmer.kept())["Nodes"];
  if (given.type() != Json::Type::kObject)
    throw Error(ErrorCode::kBadInput, "the request has no Nodes; check that the verb is the one for this hook");
  std::vector<SchedulerCache::Node> nodes;
  for (const Json& node : given.Members()) {
    std::vector<SchedulerCache::Task> tasks;
    for (const Json& task : node["Tasks"].Members()) {
      tasks.push_back(
          {{NameInCache(task["Namespace"].String(), "a task's Namespace"),
            NameInCache(task["Name"].String(), "a task's Name"), NameInCache(task["UID"].String(), "a task's UID")},
           (task["Status"].Int().value_or(0) & kVolcanoAssumed) != 0});
    }
    nodes.push_back({NameInCache(node.key(), "a node's name"), std::move(tasks)});
  }
  return nodes;
}

}  // namespace reckon
