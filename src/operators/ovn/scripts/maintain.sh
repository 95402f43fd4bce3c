#!/bin/bash
# Takes the chassis SYSTEM_ID out of the central databases:  maintain.sh evacuate|chassis-del
set -euo pipefail

readonly options=(--timeout=120 --private-key=/etc/ovn/tls/tls.key --certificate=/etc/ovn/tls/tls.crt
  --ca-cert=/etc/ovn/tls/ca.crt)

find_rows() { ovn-nbctl "${options[@]}" --bare --columns=_uuid find "$@"; }

# drop TABLE PARENT COLUMN: a row goes when nothing refers to it.
drop() {
  local rows row parents parent
  rows=$(find_rows "$1" "chassis_name=\"$SYSTEM_ID\"")
  for row in $rows; do
    parents=$(find_rows "$2" "$3{>=}$row")
    for parent in $parents; do
      ovn-nbctl "${options[@]}" --if-exists remove "$2" "$parent" "$3" "$row"
      echo "removed $SYSTEM_ID from the $2 $parent"
    done
  done
}

case $1 in
  evacuate)
    drop Gateway_Chassis Logical_Router_Port gateway_chassis
    drop HA_Chassis HA_Chassis_Group ha_chassis
    ;;
  chassis-del)
    ovn-sbctl "${options[@]}" --if-exists chassis-del "$SYSTEM_ID"
    echo "deleted the chassis $SYSTEM_ID"
    ;;
esac
