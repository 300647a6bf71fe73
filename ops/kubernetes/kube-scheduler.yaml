# For kube-scheduler --config. It expects reckon beside it on loopback; docs/operations.md has the settings for TLS.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
extenders:
  - urlPrefix: http://127.0.0.1:7420/extender/default/kube-scheduler
    filterVerb: filter
    bindVerb: bind
    nodeCacheCapable: true
    httpTimeout: 15s
    # With true, pods are placed unchecked while reckon is down or not synced.
    ignorable: false
