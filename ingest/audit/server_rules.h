// What the API server does to an object, for requests whose result the audit log leaves out.
#pragma once

#include <string>
#include <string_view>

#include "base/time.h"
#include "ingest/audit/audit_entry.h"
#include "ingest/audit/patches.h"

namespace reckon {

// Whether its deletion has been asked for, and whether the server has removed it as it came to this state.
bool IsTerminating(const Tree& object);
bool HasFinalizers(const Tree& object);
bool IsRemovedAt(const Tree& object);
bool IsBoundPod(const Tree& pod);

// A pod of which nothing is known but that it exists. It has no containers, and its phase is Unknown.
Tree PodSketch();
bool IsPodSketch(const Tree& object);

// What the server makes of a creation's request, short of admission and of the object's identity.
Tree Created(const AuditEntry& entry, Tree request);
// These change what the entry's subresource lets them change. `object` is null for an update of an unknown one.
void ApplyUpdate(const AuditEntry& entry, Tree request, Tree& object);
void ApplyPatchRequest(const AuditEntry& entry, const Tree& patch, Tree& object);
// Whether the patch is a server-side apply, which also removes what its manager set before.
bool IsApply(const AuditEntry& entry, const Tree& patch);

// `binding` and `options` are null if the log does not have them.
void ApplyBinding(const Tree& binding, Time time, Tree& pod);
void MarkEvicted(Time time, Tree& pod);
void ApplyDeletion(const AuditEntry& entry, const Tree& options, Tree& object);

// Whether a deletecollection takes the object. Throws kBadInput.
bool IsSelected(const AuditEntry& entry, const Tree& object);

}  // namespace reckon
