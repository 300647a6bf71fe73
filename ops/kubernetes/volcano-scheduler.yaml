# For vc-scheduler --scheduler-conf. It expects reckon beside it on loopback, since Volcano cannot authenticate.
# These are Volcano's default tiers, with the two actions that evict. docs/extenders.md describes reckon's two entries.
actions: enqueue, allocate, preempt, reclaim, backfill
tiers:
  - plugins:
      # Sends Volcano's cache to reckon in every cycle. It changes no decision, and Volcano goes on without an answer.
      - name: extender
        # Here a predicate would run before Volcano's own and hide their answers, and pods would be evicted in vain.
        enablePredicate: false
        arguments:
          extender.urlPrefix: http://127.0.0.1:7420/extender/default/volcano
          extender.onSessionOpenVerb: onSessionOpen
          extender.httpTimeout: 500ms
          extender.ignorable: true
      - name: priority
      - {name: gang, enablePreemptable: false}
      - name: conformance
  - plugins:
      - name: overcommit
      - {name: drf, enablePreemptable: false}
      - name: predicates
      - name: proportion
      - name: nodeorder
      - name: binpack
      # With the predicateVerb, Volcano keeps off room that is reserved or that its cache has lost track of, and places
      # pods far more slowly. Without it, this entry does nothing.
      - name: extender
        enablePreemptable: false
        arguments:
          extender.urlPrefix: http://127.0.0.1:7420/extender/default/volcano
          # extender.predicateVerb: predicate?unsynced=permit
          extender.httpTimeout: 1s
          extender.ignorable: true
