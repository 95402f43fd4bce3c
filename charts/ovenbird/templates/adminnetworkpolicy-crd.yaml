{{- include "ovenbird.policy.crd" (dict
      "root" . "kind" "AdminNetworkPolicy" "short" "anp" "isOld" true "most" 100 "actions" (list "Allow" "Deny" "Pass")
      "about" "Rules for pods of any namespace, ahead of NetworkPolicies.") }}
