// The facts of pods and nodes.
#pragma once

#include "ingest/job_kinds.h"
#include "model/facts.h"
#include "model/json.h"

namespace reckon {

flatbuffers::Offset<fb::Task> PutTask(flatbuffers::FlatBufferBuilder& builder, const Json& pod, const JobKinds& kinds);
flatbuffers::Offset<fb::Node> PutNode(flatbuffers::FlatBufferBuilder& builder, const Json& node);

}  // namespace reckon
