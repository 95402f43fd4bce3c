#!/bin/bash
# A relay of the Southbound database.
# shellcheck source=src/operators/ovn/scripts/server.sh
. "${0%/*}/server.sh"

configure_server 6642 "$OVN_RUNDIR/ovnsb_db.sock" "\"OVN_Southbound\": {\"service-model\": \"relay\",
  \"source\": {\"$OVN_SB_CONNECTION\": {\"inactivity-probe\": $INACTIVITY_PROBE_MS}}}"
exec "${ovsdb_server[@]}" "--unixctl=$OVN_RUNDIR/ovnsb_db.ctl"
