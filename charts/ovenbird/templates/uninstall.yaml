{{- if and (.Values.podNetwork).uninstall (ne (toString .Values.podNetwork.enabled) "false") }}
{{- /* It has the agents' name and selector, so that on each node it starts only when they have ended. */}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "ovenbird.metadata" (list . "node") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "ovenbird.selector" (list . "node") | nindent 6 }}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 100%}
  template:
    metadata:
      {{- include "ovenbird.podMetadata" (list . "node" .Values.node.podAnnotations) | nindent 6 }}
    spec:
      {{- include "ovenbird.pod" . | nindent 6 }}
      serviceAccountName: default
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      nodeSelector: {{ toJson .Values.nodeSelector }}
      {{- include "ovenbird.onEveryNode" .Values.node | nindent 6 }}
      initContainers:
        - name: clean
          {{- include "ovenbird.image" . | nindent 10 }}
          command: [ovenbird, clean-host, --switch={{ ternary "chart" "host" .Values.ovs.enabled }}]
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          volumeMounts:
            - {name: ovs, mountPath: /run/openvswitch}
            - {name: state, mountPath: /run/ovenbird}
            - {name: cni-bin, mountPath: /opt/cni/bin}
            - {name: cni-conf, mountPath: /etc/cni/net.d}
      containers:
        - name: done
          {{- include "ovenbird.image" . | nindent 10 }}
          command: [sleep, infinity]
          securityContext:
            {{- include "ovenbird.unprivileged" . | nindent 12 }}
      volumes:
        - {name: ovs, hostPath: {path: /run/openvswitch, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: /run/ovenbird, type: DirectoryOrCreate}}
        - {name: cni-bin, hostPath: {path: {{ quote .Values.cni.binDir }}, type: DirectoryOrCreate}}
        - {name: cni-conf, hostPath: {path: {{ quote .Values.cni.confDir }}, type: DirectoryOrCreate}}
{{- end }}
