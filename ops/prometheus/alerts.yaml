# docs/operations.md says what to do for each.
groups:
  - name: reckon
    rules:
      # A target is known for reckon's by its metrics, whatever its job is called. It stays known for as long as it is a
      # target, since this rule reads its own last result.
      - record: instance:reckon_target:info
        expr: >-
          group by (job, instance) (reckon_damage_total)
          or (group by (job, instance) (last_over_time(instance:reckon_target:info[1d])) and on (job, instance) up)
      - alert: ReckonDown
        expr: up == 0 and on (job, instance) instance:reckon_target:info
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "reckon at {{ $labels.instance }} does not answer."}
      # For a pod that is gone, and so is no target, and for a server that has never answered.
      - alert: ReckonAbsent
        expr: absent(reckon_damage_total)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No reckon answers."}
      - alert: ReckonNotSynced
        expr: reckon_synced == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The views of {{ $labels.cluster }} are not current, so nothing is placed from them."}
      - alert: ReckonWritesFail
        expr: increase(reckon_events_total{result="failed"}[5m]) > 0
        labels: {severity: critical}
        annotations: {summary: "Events of {{ $labels.cluster }} cannot be written."}
      - alert: ReckonLogDamaged
        expr: increase(reckon_damage_total[1h]) > 0
        labels: {severity: critical}
        annotations: {summary: "A log of {{ $labels.instance }} is damaged, so its backups fail."}
      - alert: ReckonUpkeepFails
        expr: increase(reckon_upkeep_failures_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.cluster }} cannot be trimmed, or another chore fails. The log says which."}
      - alert: ReckonDiskFilling
        expr: predict_linear(reckon_disk_free_bytes[6h], 86400) < 0 or reckon_disk_free_bytes < 2^29
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The disk under {{ $labels.cluster }} will be full within a day."}
      - alert: ReckonSlowAppends
        expr: histogram_quantile(0.99, rate(reckon_append_seconds_bucket[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Appends to {{ $labels.cluster }} are slow."}
      - alert: ReckonMessagesSetAside
        expr: increase(reckon_set_aside_total[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: "Kafka messages for {{ $labels.cluster }} could not be read."}
      - alert: ReckonNodeMisjudged
        expr: reckon_findings{type=~"Overcommitted|DeviceOvercommitted|AdmissionFailed"} > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.cluster }} has {{ $value }} of {{ $labels.type }}."}
      - alert: ReckonFindingLasts
        expr: reckon_findings{type!~"Overcommitted|DeviceOvercommitted|AdmissionFailed"} > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.cluster }} has {{ $value }} of {{ $labels.type }}."}
      - alert: ReckonSchedulerCacheDrifts
        expr: reckon_cache_drifts > 0 and on (cluster, instance) reckon_synced == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "A scheduler's cache in {{ $labels.cluster }} is wrong about {{ $value }} pods. `reckon status` names them."}
      - alert: ReckonQueueStarves
        expr: reckon_queue_oldest_wait_seconds > 6 * 3600 and on (cluster, instance) reckon_synced == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Work in the queue '{{ with $labels.queue_namespace }}{{ . }}/{{ end }}{{ $labels.queue }}' of {{ $labels.cluster }} has waited {{ $value | humanizeDuration }}."}
      - alert: ReckonSchedulerRefusesWhatFits
        expr: reckon_refused_though_fits_seconds >= 600
        labels: {severity: warning}
        annotations: {summary: "Work in {{ $labels.cluster }} has fitted for {{ $value | humanizeDuration }}, and its scheduler says that it does not."}
