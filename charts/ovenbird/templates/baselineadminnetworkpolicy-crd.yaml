{{- include "ovenbird.policy.crd" (dict
      "root" . "kind" "BaselineAdminNetworkPolicy" "short" "banp" "isOld" true "most" 100 "actions" (list "Allow" "Deny")
      "about" "Rules for what no other policy decides.") }}
