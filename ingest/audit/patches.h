// Objects that can be edited, and the API server's kinds of patch.
#pragma once

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string_view>

#include "base/json.h"

namespace reckon {

// Edits throw Tree::exception where a value has the wrong type.
using Tree = nlohmann::json;

// Edits recurse, so what nests too deeply must not become a Tree.
bool FitsInTree(const Json& value);

// Null if it is not there.
const Tree& TreeAt(const Tree& root, std::initializer_list<std::string_view> path);
// Empty unless it is a string.
std::string_view TextAt(const Tree& root, std::initializer_list<std::string_view> path);

// An audit log leaves out a patch's content type, so the patch's shape has to tell: an array is a JSON patch, and an
// object a merge patch or, if `strategic` is allowed, a strategic one. Without directives those two differ only in
// lists; conditions and containers are then merged, and the others replaced. It throws Error for a JSON patch that does
// not fit.
void ApplyPatch(Tree& object, const Tree& patch, bool strategic);

}  // namespace reckon
