// What kube-scheduler needs beyond its filter and bind: victims that are enough, and word that room has come free.
#pragma once

#include "base/json.h"
#include "service/cluster.h"

namespace reckon {

// Keeps the nodes where the pod would have room without the victims. If there are none, it gives those where more
// victims of a lower priority would do. Throws kUnavailable while the views are not synced.
VictimsByNode AmendVictims(Cluster& cluster, const Json& pod, VictimsByNode proposed);

// Notes the pods that an earlier process refused. A server that has only recorded the cluster notes none, so it never
// writes to it.
void RecoverRefusedPods(const Views& views, RefusedPods& refused, Time now);

// kube-scheduler retries a refused pod when something changes in the cluster, and a release is no such change. So this
// touches each pod that now has room on a node that it was refused, or could preempt there. Throws what the API server
// answers.
void WakeRefusedPods(Cluster& cluster, Time now);

}  // namespace reckon
