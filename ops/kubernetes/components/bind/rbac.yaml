apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reckon-bind}
rules:
  - {verbs: [create], apiGroups: [""], resources: [pods/binding]}
  # To have kube-scheduler try a refused pod again, once that has room.
  - {verbs: [patch], apiGroups: [""], resources: [pods/status]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reckon-bind}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reckon-bind}
subjects:
  - {kind: ServiceAccount, name: reckon, namespace: reckon}
