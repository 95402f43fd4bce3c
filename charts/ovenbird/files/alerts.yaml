# Prometheus reads this file as it is. It expects the job "ovenbird", and the labels "pod" and "node".
groups:
  - name: ovenbird
    rules:
      - alert: OvenbirdDown
        expr: up{job="ovenbird"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pod }} on {{ $labels.node }} is down."
      - alert: OvenbirdNotReady
        expr: ovenbird_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pod }} on {{ $labels.node }} cannot do its work. See ovenbird status."
      - alert: OvenbirdPodsGetNoNetwork
        expr: increase(ovenbird_cni_requests_total{command="ADD", result="error"}[10m]) > 2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Pods on {{ $labels.node }} get no network. Their Events name the stage."
      - alert: OvenbirdPodsStartSlowly
        expr: histogram_quantile(0.9, rate(ovenbird_cni_request_seconds_bucket{command="ADD"}[10m])) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pods on {{ $labels.node }} wait for their network for seconds."
      - alert: OvenbirdChangesAreStuck
        expr: min_over_time(ovenbird_queue_depth[5m]) > 0 and increase(ovenbird_event_to_commit_seconds_count[5m]) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Changes do not reach OVN on {{ $labels.node }}."
      - alert: OvenbirdDatabaseReconnects
        expr: increase(ovenbird_ovsdb_connections_total[15m]) > 3
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.database }} on {{ $labels.node }} keeps going away."
      - alert: OvenbirdWatchFails
        expr: increase(ovenbird_watch_failures_total[5m]) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} on {{ $labels.node }} cannot watch {{ $labels.resource }}."
      - alert: OvenbirdAddressesRunOut
        expr: ovenbird_free_addresses < 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has few {{ $labels.family }} addresses left for pods."
      - alert: OvenbirdPolicyDrops
        expr: sum by (namespace, policy) (rate(ovenbird_drops_total{policy!=""}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.policy }} keeps dropping packets. See ovenbird flows -n {{ $labels.namespace }} --verdict dropped."
      - alert: OvenbirdNoSubnetLeft
        expr: max(ovenbird_nodes_waiting) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Nodes wait for a subnet. Add a range to clusterSubnets."
      - alert: OvenbirdEgressIPUnheld
        expr: max(ovenbird_egress_objects_without_address) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No node holds an address of an EgressIP. See ovenbird status."
      - alert: OvenbirdEgressIPsFlap
        expr: max(increase(ovenbird_egress_moves_total[15m])) > 10
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Egress IPs keep moving between nodes."
      - alert: OvenbirdOperatorFails
        expr: increase(ovenbird_operator_failures_total[10m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The operator keeps failing on a {{ $labels.kind }}. See ovenbird status."
