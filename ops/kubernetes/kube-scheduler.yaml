# For kube-scheduler --config. It expects reckon beside it on loopback; docs/operations.md has the settings for TLS.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
extenders:
  # Pods that ask for one of these resources are reserved and bound by reckon, and wait while it is down or not synced.
  # List your cluster's devices. Without a list every pod would wait, even reckon's own.
  - urlPrefix: http://127.0.0.1:7420/extender/default/kube-scheduler
    managedResources:
      - name: nvidia.com/gpu
      - name: amd.com/gpu
    filterVerb: filter
    preemptVerb: preempt
    bindVerb: bind
    nodeCacheCapable: true
    httpTimeout: 15s
    ignorable: false
  # All pods keep off reserved room while reckon answers. There is no bindVerb here, since a failed bind is never ignored.
  - urlPrefix: http://127.0.0.1:7420/extender/default/kube-scheduler
    filterVerb: filter
    preemptVerb: preempt
    nodeCacheCapable: true
    httpTimeout: 2s
    ignorable: true
