{{- if include "ovenbird.podNetwork" . }}
{{- $takesNics := or (ne .Values.gateway.mode "routed") (.Values.networks).physical }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "ovenbird.metadata" (list . "node") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "ovenbird.selector" (list . "node") | nindent 6 }}
  updateStrategy: {{ toJson .Values.node.updateStrategy }}
  template:
    metadata:
      {{- $own := dict "kubectl.kubernetes.io/default-container" "agent" }}
      {{- $annotations := merge dict (.Values.node.podAnnotations | default dict) $own }}
      {{- include "ovenbird.podMetadata" (list . "node" $annotations) | nindent 6 }}
    spec:
      {{- include "ovenbird.pod" . | nindent 6 }}
      serviceAccountName: ovenbird-node
      # The OVN daemons end by raising SIGTERM again, which does nothing to a process 1.
      shareProcessNamespace: true
      nodeSelector: {{ toJson .Values.nodeSelector }}
      {{- include "ovenbird.onEveryNode" .Values.node | nindent 6 }}
      containers:
        - name: agent
          {{- include "ovenbird.image" . | nindent 10 }}
          command: [ovenbird, node]
          args:
            {{- include "ovenbird.args" (list . .Values.node.metricsPort) | nindent 12 }}
            - --node-name=$(NODE_NAME)
            - --node-ip=$(NODE_IPS)
            - --datapath={{ .Values.datapath }}
            {{- with .Values.mtu }}
            - --mtu={{ . }}
            {{- end }}
            - --encap-port={{ .Values.encapPort }}
            - --cni-timeout={{ .Values.cni.timeoutSeconds }}
            - --gateway-mode={{ .Values.gateway.mode }}
            - --gateway-vlanid={{ .Values.gateway.vlanID }}
            {{- with .Values.gateway.interface }}
            - {{ printf "--gateway-interface=%s" . | quote }}
            {{- end }}
            {{- with .Values.gateway.nextHops }}
            - {{ printf "--gateway-nexthop=%s" (join "," .) | quote }}
            {{- end }}
            - "--healthz-bind-address={{ with include "ovenbird.healthzPort" . }}:{{ . }}{{ end }}"
            {{- $policy := .Values.policy | default dict }}
            - {{ printf "--host-network-namespace=%s" (dig "hostNetworkNamespace" "ovn-host-network" $policy) | quote }}
            - --acl-logging-rate-limit={{ dig "aclLoggingRateLimit" 20 $policy | int }}
            {{- with $policy.clusterDNS }}
            - {{ printf "--cluster-dns=%s" (join "," .) | quote }}
            {{- end }}
            {{- with (.Values.networks).physical }}
            {{- $pairs := list }}
            {{- range $name, $nic := . }}{{ if $nic }}{{ $pairs = append $pairs (printf "%s:%s" $name $nic) }}{{ end }}{{ end }}
            - {{ printf "--physical-networks=%s" (join "," $pairs) | quote }}
            {{- end }}
            {{- $flows := .Values.flows | default dict }}
            - --record-drops={{ dig "recordDrops" true $flows }}
            - --record-allowed={{ dig "recordAllowed" false $flows }}
            {{- if $takesNics }}
            - --host-root=/host
            {{- end }}
            {{- range .Values.node.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: NODE_IPS, valueFrom: {fieldRef: {fieldPath: status.hostIPs}}}
          # It enters pods' network namespaces and writes sysctls, which only a privileged container may.
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          resources: {{ toJson .Values.node.resources }}
          {{- include "ovenbird.probes" (list . .Values.node.metricsPort) | nindent 10 }}
          volumeMounts:
            - {name: ovs, mountPath: /run/openvswitch}
            - {name: ovn, mountPath: /run/ovn}
            - {name: state, mountPath: /run/ovenbird}
            - {name: cni-bin, mountPath: /opt/cni/bin}
            - {name: cni-conf, mountPath: /etc/cni/net.d}
            {{- if $takesNics }}
            # Before it takes a NIC, the agent looks here for what the host has tied to it.
            - {name: host-run, mountPath: /host/run, readOnly: true}
            - {name: host-defaults, mountPath: /host/etc/default, readOnly: true}
            {{- end }}
        {{- $daemons := list
              (list "northbound" "northbound" "ovnnb_db")
              (list "southbound" "southbound" "ovnsb_db")
              (list "northd" "northd" "ovn-northd")
              (list "ovn-controller" "controller" "ovn-controller") }}
        {{- range $daemons }}
        {{- $isController := eq (index . 1) "controller" }}
        - name: {{ index . 0 }}
          {{- include "ovenbird.image" $ | nindent 10 }}
          command: [ovenbird-daemon, {{ index . 1 }}]
          securityContext:
            # SELinux does not let an ordinary container make or use sockets in the host's /run.
            seLinuxOptions: {type: spc_t}
            {{- if $isController }}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # The sockets of a host's Open vSwitch may belong to another user.
            capabilities: {drop: [ALL], add: [DAC_OVERRIDE]}
            {{- else }}
            {{- include "ovenbird.unprivileged" $ | nindent 12 }}
            {{- end }}
          resources: {{ toJson $.Values.node.ovnResources }}
          {{- $socket := printf "--target=/run/ovn/%s.ctl" (index . 2) }}
          {{- include "ovenbird.daemonProbe" (list "ovs-appctl" "--timeout=20" $socket "version") | nindent 10 }}
          volumeMounts:
            - {name: ovn, mountPath: /run/ovn}
            - {name: tmp, mountPath: /tmp}
            {{- if $isController }}
            - {name: ovs, mountPath: /run/openvswitch}
            {{- end }}
        {{- end }}
      volumes:
        - {name: ovs, hostPath: {path: /run/openvswitch, type: DirectoryOrCreate}}
        - {name: ovn, hostPath: {path: /run/ovn, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: /run/ovenbird, type: DirectoryOrCreate}}
        - {name: cni-bin, hostPath: {path: {{ quote .Values.cni.binDir }}, type: DirectoryOrCreate}}
        - {name: cni-conf, hostPath: {path: {{ quote .Values.cni.confDir }}, type: DirectoryOrCreate}}
        - {name: tmp, emptyDir: {}}
        {{- if $takesNics }}
        - {name: host-run, hostPath: {path: /run}}
        - {name: host-defaults, hostPath: {path: /etc/default}}
        {{- end }}
{{- end }}
