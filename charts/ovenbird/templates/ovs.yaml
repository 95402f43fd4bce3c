{{- if and (include "ovenbird.podNetwork" .) .Values.ovs.enabled }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "ovenbird.metadata" (list . "ovs") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "ovenbird.selector" (list . "ovs") | nindent 6 }}
  {{- $strategy := deepCopy .Values.ovs.updateStrategy }}
  {{- if and (eq $strategy.type "RollingUpdate") (not $strategy.rollingUpdate) }}
  {{- /* The new pod starts beside the old one, and takes over the moment that one ends. */}}
  {{- $_ := set $strategy "rollingUpdate" (dict "maxSurge" 1 "maxUnavailable" 0) }}
  {{- end }}
  updateStrategy: {{ toJson $strategy }}
  template:
    metadata:
      {{- include "ovenbird.podMetadata" (list . "ovs" .Values.ovs.podAnnotations) | nindent 6 }}
    spec:
      {{- include "ovenbird.pod" . | nindent 6 }}
      automountServiceAccountToken: false
      # So that ovs-appctl on the host finds the daemons by their pid files.
      hostPID: true
      nodeSelector: {{ toJson .Values.nodeSelector }}
      {{- include "ovenbird.onEveryNode" .Values.ovs | nindent 6 }}
      containers:
        - name: ovs
          {{- include "ovenbird.image" . | nindent 10 }}
          command: [ovenbird-daemon, switch, {{ .Values.datapath }}]
          # It loads a kernel module, opens /dev/net/tun, and writes the uplink's sysctls.
          securityContext: {privileged: true}
          resources: {{ toJson .Values.ovs.resources }}
          {{- include "ovenbird.daemonProbe" (list "ovs-appctl" "--timeout=20" "version") | nindent 10 }}
          volumeMounts:
            - {name: ovs, mountPath: /run/openvswitch}
            - {name: modules, mountPath: /lib/modules, readOnly: true}
      volumes:
        - {name: ovs, hostPath: {path: /run/openvswitch, type: DirectoryOrCreate}}
        - {name: modules, hostPath: {path: /lib/modules}}
{{- end }}
