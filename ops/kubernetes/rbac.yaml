# All that reckon needs to watch a cluster. Drop the rules for kinds that the cluster does not have.
apiVersion: v1
kind: Namespace
metadata: {name: reckon}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: reckon, namespace: reckon}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reckon}
rules:
  - {verbs: [list, watch], apiGroups: [""], resources: [pods, nodes]}
  - {verbs: [list, watch], apiGroups: [batch, batch.volcano.sh], resources: [jobs]}
  - verbs: [list, watch]
    apiGroups:
      - scheduling.k8s.io
      - scheduling.volcano.sh
      - scheduling.x-k8s.io
      - scheduling.sigs.k8s.io
      - scheduling.sigs.dev
      - scheduling.incubator.k8s.io
    resources: [podgroups]
  - {verbs: [list, watch], apiGroups: [mcad.ibm.com, workload.codeflare.dev], resources: [appwrappers]}
  - {verbs: [list, watch], apiGroups: [kubeflow.org], resources: [tfjobs, pytorchjobs, mpijobs]}
  - {verbs: [list, watch], apiGroups: [jobset.x-k8s.io], resources: [jobsets]}
  - {verbs: [list, watch], apiGroups: [ray.io], resources: [rayjobs, rayclusters]}
  # The views are synced without the rest.
  - {verbs: [list, watch], apiGroups: [kubeflow.org], resources: [xgboostjobs, paddlejobs, jaxjobs]}
  - {verbs: [list, watch], apiGroups: [trainer.kubeflow.org], resources: [trainjobs]}
  - {verbs: [list, watch], apiGroups: [ray.io], resources: [rayservices]}
  - {verbs: [list, watch], apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets]}
  - {verbs: [list, watch], apiGroups: [sparkoperator.k8s.io], resources: [sparkapplications]}
  - {verbs: [list, watch], apiGroups: [argoproj.io], resources: [workflows]}
  - {verbs: [list, watch], apiGroups: [scheduling.run.ai], resources: [podgroups]}
  - {verbs: [list, watch], apiGroups: [""], resources: [events, persistentvolumeclaims, persistentvolumes]}
  - {verbs: [list, watch], apiGroups: [""], resources: [namespaces]}
  - {verbs: [list, watch], apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions]}
  - {verbs: [list, watch], apiGroups: [topology.volcano.sh], resources: [hypernodes]}
  - {verbs: [list, watch], apiGroups: [kueue.x-k8s.io], resources: [topologies]}
  - {verbs: [list, watch], apiGroups: [scheduling.koordinator.sh], resources: [reservations]}
  - {verbs: [list, watch], apiGroups: [scheduling.k8s.io], resources: [priorityclasses]}
  - {verbs: [list, watch], apiGroups: [scheduling.volcano.sh], resources: [queues]}
  - verbs: [list, watch]
    apiGroups: [kueue.x-k8s.io]
    resources: [workloads, clusterqueues, localqueues, cohorts, resourceflavors, workloadpriorityclasses]
  - {verbs: [list, watch], apiGroups: [""], resources: [resourcequotas]}
  - verbs: [list, watch]
    apiGroups: [resource.k8s.io]
    resources: [resourceslices, deviceclasses, devicetaintrules, resourceclaims, resourceclaimtemplates]
  - {verbs: [list, watch], apiGroups: [""], resources: [configmaps], resourceNames: [waggle-plugin-scheduler-goals]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reckon}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reckon}
subjects:
  - {kind: ServiceAccount, name: reckon, namespace: reckon}
