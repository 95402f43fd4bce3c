# shellcheck shell=bash disable=SC2154
# A Raft member's database file: judging it, and putting another in its place. No file is ever overwritten.

# A power cut leaves a torn last record, which Raft expects. Damage further up means that writes which this
# member acknowledged are gone, and ovsdb-server would go on as if it had never had them.
is_damaged() {
  local complaint status=0 offset
  complaint=$(ovsdb-tool show-log "$file" 2>&1 >/dev/null) || status=$?
  [ "$status" = 1 ] || return 1
  [[ $complaint != *"Permission denied"* ]] || die "$complaint"
  say "$complaint"
  [[ $complaint =~ offset\ ([0-9]+) ]] || return 0
  offset=${BASH_REMATCH[1]}
  ovsdb-tool db-sid "$file" >/dev/null 2>&1 || return 0
  grep -aq 'OVSDB CLUSTER [0-9]* [0-9a-f]\{40\}$' < <(tail -c "+$((offset + 2))" "$file")
}

# set_aside KIND gives the file a second name.
set_aside() {
  [ -s "$file" ] || return 0
  local kept
  kept=$file.$1-$(date -u +%Y%m%dT%H%M%S.%NZ)
  ln "$file" "$kept" 2>/dev/null || cp "$file" "$kept"
  say "the old file is kept as $kept"
}

# Called only while this member is part of a working cluster. A superseded file is of another cluster, and may
# hold what this one lacks, so it stays.
prune_set_aside() {
  local kind
  for kind in damaged stale; do
    find "$OVN_DBDIR" -maxdepth 1 -name "${file##*/}.$kind-*" | sort -r | tail -n +3 | xargs -r rm -f
  done
}

# install_draft KIND, in one step: a crash leaves the old file or the new.
install_draft() {
  sync "$draft"
  set_aside "$1"
  mv "$draft" "$file"
  sync "$OVN_DBDIR"
}

# Clients turn away from a server whose log index is below one that they have seen, whatever its cluster. So a
# new cluster's log begins at the time in microseconds, and they need no restart.
raise_index() {
  local base record number=0
  base=$(date +%s%6N)
  grep -av '^OVSDB CLUSTER ' "$draft" | while read -r record; do
    if [ $((number++)) = 0 ]; then
      sed -E "s/\"prev_index\":1([,}])/\"prev_index\":$((base + 1))\1/" <<<"$record" >"$draft.record"
    elif [[ $record =~ ^(.*index\":)([0-9]+)(.*)$ ]]; then
      echo "${BASH_REMATCH[1]}$((base + BASH_REMATCH[2]))${BASH_REMATCH[3]}" >"$draft.record"
    else
      echo "$record" >"$draft.record"
    fi
    echo "OVSDB CLUSTER $(stat -c %s "$draft.record") $(sha1sum <"$draft.record" | cut -c1-40)"
    cat "$draft.record"
  done >"$draft.raised"
  if ovsdb-tool check-cluster "$draft.raised" >/dev/null; then
    mv "$draft.raised" "$draft"
  else
    say "this ovsdb-tool writes a log that is not understood here; restart the clients of an earlier cluster"
  fi
}

# found_cluster CONTENTS KIND, from a schema or a standalone database.
found_cluster() {
  ovsdb-tool "--election-timer=$ELECTION_TIMER_MS" create-cluster "$draft" "$1" "ssl:$(host_of "$self"):$raft_port"
  raise_index
  install_draft "$2"
  rm -f "$draft"*
}

# The log may hold entries that a later leader overruled, and a torn one, and ovsdb-tool would replay them all.
# Compacting drops those. Where the server declines to, what it has applied is taken instead.
refound_from_own_data() {
  local inode
  rm -f "$draft"*
  inode=$(stat -c %i "$file")
  ovs-appctl --timeout=600 "--target=$control" ovsdb-server/compact || true
  ovsdb-client --timeout=600 --no-leader-only backup "unix:$socket" "$schema_name" >"$draft.applied"
  stop_server
  if [ "$(stat -c %i "$file")" = "$inode" ] || ! ovsdb-tool cluster-to-standalone "$draft.standalone" "$file"; then
    mv "$draft.applied" "$draft.standalone"
  fi
  found_cluster "$draft.standalone" superseded
}

holds_data() { grep -aqE '"(prev_)?data":' "$file"; }

# Only for a member that the leader of its own cluster has invited, and that needs room for the leader's copy.
make_room() {
  local needed
  needed=$(($(stat -c %s "$file" 2>/dev/null || echo 0) + (1 << 20)))
  (($(df -B1 --output=avail "$OVN_DBDIR" | tail -1) < needed)) || return 0
  say "the volume is nearly full, so the old files go"
  rm -f "$file" "$file".damaged-* "$file".stale-*
}

# join_cluster ID KIND
join_cluster() {
  local remotes=() peer
  for peer in "${peers[@]}"; do remotes+=("ssl:$(host_of "$peer"):$raft_port"); done
  ovsdb-tool "--cid=$1" join-cluster "$draft" "$schema_name" "ssl:$(host_of "$self"):$raft_port" "${remotes[@]}"
  install_draft "$2"
}
