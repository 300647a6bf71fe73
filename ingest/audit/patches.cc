#include "ingest/audit/patches.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/error.h"

namespace reckon {
namespace {

constexpr std::string_view kOrderDirective = "$setElementOrder/";
constexpr std::string_view kDeleteDirective = "$deleteFromPrimitiveList/";

// Several times what the schema in a CRD needs.
constexpr int kBodyDepthMax = 400;

bool NestsWithin(const Json& value, int levels) {
  if (value.type() < Json::Type::kArray) return true;
  const std::vector<Json> parts = value.type() == Json::Type::kArray ? value.Items() : value.Members();
  return levels > 0 && std::ranges::all_of(parts, [&](const Json& part) { return NestsWithin(part, levels - 1); });
}

void MergeStrategically(Tree& target, const Tree& patch);

// The member by which a list's items are matched. Empty for a list of plain values, and nothing if it is replaced.
std::optional<std::string> MergeKeyOf(const Tree& patch, const std::string& list) {
  const Tree& order = TreeAt(patch, {std::string(kOrderDirective) + list});
  if (order.is_array() && !order.empty())
    return order.front().is_object() && !order.front().empty() ? order.front().begin().key() : "";
  if (patch.contains(std::string(kDeleteDirective) + list)) return "";
  const Tree& items = TreeAt(patch, {list});
  for (const Tree& item : items) {
    if (TextAt(item, {"$patch"}) == "replace") return std::nullopt;
    // Members are sorted, and the directive comes first.
    if (TextAt(item, {"$patch"}) == "delete" && item.size() == 2) return std::next(item.begin()).key();
  }
  if (items.empty()) return std::nullopt;
  if (list == "conditions") return "type";
  constexpr auto kByName =
      std::to_array<std::string_view>({"containers", "initContainers", "ephemeralContainers", "env"});
  return std::ranges::count(kByName, list) > 0 ? std::optional<std::string>("name") : std::nullopt;
}

const Tree& IdentityIn(const Tree& item, const std::string& key) { return key.empty() ? item : TreeAt(item, {key}); }

void MergeList(Tree& list, const Tree& items, const std::string& key) {
  if (!list.is_array()) list = Tree::array();
  std::map<Tree, std::size_t> places;
  for (std::size_t place = 0; place < list.size(); ++place) places.emplace(IdentityIn(list[place], key), place);
  std::set<Tree> deleted;
  for (const Tree& item : items) {
    if (TextAt(item, {"$patch"}) == "delete") {
      deleted.insert(IdentityIn(item, key));
      continue;
    }
    const auto [place, added] = places.emplace(IdentityIn(item, key), list.size());
    if (added) list.push_back(nullptr);
    MergeStrategically(list[place->second], item);
  }
  std::erase_if(list.get_ref<Tree::array_t&>(),
                [&](const Tree& item) { return deleted.contains(IdentityIn(item, key)); });
}

void PutInOrder(Tree& list, const Tree& order, const std::string& key) {
  std::map<Tree, std::size_t> places;
  for (const Tree& item : order) places.emplace(IdentityIn(item, key), places.size());
  std::ranges::stable_sort(list.get_ref<Tree::array_t&>(), {}, [&](const Tree& item) {
    const auto found = places.find(IdentityIn(item, key));
    return found == places.end() ? places.size() : found->second;
  });
}

void FollowDirective(Tree& target, const Tree& patch, const std::string& directive) {
  const Tree& value = patch.at(directive);
  const std::set<Tree> named(value.begin(), value.end());
  if (directive == "$retainKeys")
    std::erase_if(target.get_ref<Tree::object_t&>(), [&](const auto& member) { return !named.contains(member.first); });
  const std::string name = directive.substr(directive.find('/') + 1);
  if (!TreeAt(target, {name}).is_array()) return;
  if (directive.starts_with(kOrderDirective)) PutInOrder(target[name], value, MergeKeyOf(patch, name).value_or(""));
  if (directive.starts_with(kDeleteDirective))
    std::erase_if(target[name].get_ref<Tree::array_t&>(), [&](const Tree& item) { return named.contains(item); });
  if (target[name].empty()) target.erase(name);
}

void MergeStrategically(Tree& target, const Tree& patch) {
  if (!patch.is_object()) {
    target = patch;
    return;
  }
  if (!target.is_object() || TextAt(patch, {"$patch"}) == "replace") target = Tree::object();
  for (const auto& [name, value] : patch.get_ref<const Tree::object_t&>()) {
    if (name.starts_with('$')) continue;
    if (value.is_null() || TextAt(value, {"$patch"}) == "delete") {
      target.erase(name);
    } else if (!value.is_array()) {
      MergeStrategically(target[name], value);
    } else if (const auto key = MergeKeyOf(patch, name)) {
      MergeList(target[name], value, *key);
    } else {
      std::erase_if((target[name] = value).get_ref<Tree::array_t&>(),
                    [](const Tree& item) { return item.contains("$patch"); });
    }
  }
  for (const auto& [name, value] : patch.get_ref<const Tree::object_t&>()) {
    if (name.starts_with('$') && value.is_array()) FollowDirective(target, patch, name);
  }
}

// A copy can double the object, and no client of Kubernetes needs many.
bool CopiesTooMuch(const Tree& operations) {
  constexpr int kCopiesMax = 3;
  return std::count_if(operations.begin(), operations.end(), [](const Tree& operation) {
           return TextAt(operation, {"op"}) == "copy" || TextAt(operation, {"op"}) == "move";
         }) > kCopiesMax;
}

}  // namespace

bool FitsInTree(const Json& value) { return NestsWithin(value, kBodyDepthMax); }

const Tree& TreeAt(const Tree& root, std::initializer_list<std::string_view> path) {
  static const Tree kNothing;
  const Tree* value = &root;
  for (const std::string_view key : path) {
    const auto found = value->find(key);
    if (found == value->end()) return kNothing;
    value = &*found;
  }
  return *value;
}

std::string_view TextAt(const Tree& root, std::initializer_list<std::string_view> path) {
  const Tree& value = TreeAt(root, path);
  return value.is_string() ? std::string_view(value.get_ref<const std::string&>()) : std::string_view();
}

void ApplyPatch(Tree& object, const Tree& patch, bool strategic) {
  if (!patch.is_array()) return strategic ? MergeStrategically(object, patch) : object.merge_patch(patch);
  if (CopiesTooMuch(patch)) throw Error(ErrorCode::kTooLarge, "the patch copies too much; leave it out");
  // The server has run the tests, and on the true resourceVersion.
  Tree operations = patch;
  std::erase_if(operations.get_ref<Tree::array_t&>(),
                [](const Tree& operation) { return TextAt(operation, {"op"}) == "test"; });
  for (const Tree& operation : operations) {
    // The library asserts that the holder of a new member can have any.
    const Tree::json_pointer path{std::string(TextAt(operation, {"path"}))};
    if (path.empty() || !object.at(path.parent_pointer()).is_structured())
      throw Error(ErrorCode::kBadInput, "the patch does not fit the object; leave it out");
    object.patch_inplace(Tree::array({operation}));
  }
}

}  // namespace reckon
