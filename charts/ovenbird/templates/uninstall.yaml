{{- define "ovenbird.releaseRules" -}}
- {apiGroups: [k8s.cni.cncf.io], resources: [network-attachment-definitions], verbs: [list, patch]}
- {apiGroups: [k8s.ovn.org], resources: [userdefinednetworks, clusteruserdefinednetworks], verbs: [list, patch]}
- {apiGroups: [ovenbird.io], resources: [neutronnetworks], verbs: [list, patch]}
{{- end }}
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
{{- $kubeadm := lookup "v1" "ConfigMap" "kube-system" "kubeadm-config" | dig "data" "ClusterConfiguration" "" | fromYaml }}
{{- with (include "ovenbird.find.apiServer" (list . $kubeadm) | fromJson).url }}
{{- /* The cluster managers' account stays, so that they can give up their Lease to the Job. */}}
{{ include "ovenbird.account" (list $ "cluster-manager" (include "ovenbird.releaseRules" $)) }}
{{ include "ovenbird.leaseRole" (list $ "cluster-manager") }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "ovenbird.metadata" (list $ "release-networks") | nindent 2 }}
  annotations:
    helm.sh/hook: post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  # Helm does not delete a hook that has failed, and this one must not run on beside a later installation.
  activeDeadlineSeconds: 240
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      {{- include "ovenbird.podMetadata" (list $ "release-networks" $.Values.clusterManager.podAnnotations) | nindent 6 }}
    spec:
      {{- include "ovenbird.pod" $ | nindent 6 }}
      serviceAccountName: ovenbird-cluster-manager
      restartPolicy: OnFailure
      nodeSelector: {{ toJson $.Values.clusterManager.nodeSelector }}
      # The nodes are drained, and have no pod network.
      tolerations:
        - {key: node.kubernetes.io/unschedulable, operator: Exists}
        {{- $defaults := include "ovenbird.managerDefaults" $ | fromYaml }}
        {{- range concat $defaults.tolerations ($.Values.clusterManager.tolerations | default list) | uniq }}
        - {{ toJson . }}
        {{- end }}
      securityContext: {runAsNonRoot: true, runAsUser: 65534, runAsGroup: 65534}
      containers:
        - name: release-networks
          {{- include "ovenbird.image" $ | nindent 10 }}
          command: [ovenbird, release-networks]
          args: [{{ printf "--k8s-apiserver=%s" . | quote }}]
          securityContext:
            {{- include "ovenbird.unprivileged" $ | nindent 12 }}
          resources: {{ toJson $.Values.clusterManager.resources }}
{{- end }}
{{- end }}
