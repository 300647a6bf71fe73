# Each key is a flag of `reckon serve`, in camelCase.
data: /var/lib/reckon
listen: 127.0.0.1:7420
# retain: 30d
# maxSize: 20Gi
# redact: true
#
# The service has a user of its own. Hand it a kubeconfig with `systemctl edit reckon`:
#   [Service]
#   LoadCredential=kubeconfig:/etc/reckon/kubeconfig
# kubeconfig: /run/credentials/reckon.service/kubeconfig
