{{- include "ovenbird.policy.crd" (dict
      "root" . "kind" "ClusterNetworkPolicy" "short" "cnp" "most" 25 "actions" (list "Accept" "Deny" "Pass")
      "about" "Rules for pods of any namespace, ahead of NetworkPolicies or behind them.") }}
