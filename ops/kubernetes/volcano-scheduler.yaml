# For vc-scheduler --scheduler-conf. It expects reckon beside it on loopback, since Volcano cannot authenticate.
# Volcano takes victims from the first tier that names any, so there is one tier. The extender is first in it, because
# a plugin that follows an empty intersection starts the list again.
actions: enqueue, allocate, preempt, reclaim, backfill
tiers:
  - plugins:
      - name: extender
        arguments:
          extender.urlPrefix: http://127.0.0.1:7420/extender/default/volcano
          extender.httpTimeout: 1s
          extender.predicateVerb: predicate
          extender.preemptableVerb: preemptable
          extender.reclaimableVerb: reclaimable
          extender.ignorable: false
      - name: priority
      - name: gang
      - name: conformance
      - name: overcommit
      - {name: drf, enablePreemptable: false}
      - name: predicates
      - name: proportion
      - name: nodeorder
      - name: binpack
