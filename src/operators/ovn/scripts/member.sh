#!/bin/bash
# One member of a Raft cluster:  member.sh nb|sb SCHEMA_NAME PORT RAFT_PORT
#
# A member without usable data never acts on its own. It waits in a lobby, which is an ovsdb-server that holds
# nothing. The leader sees it there, removes its old id from the cluster, and then invites it back.
# shellcheck source=src/operators/ovn/scripts/server.sh
. "${0%/*}/server.sh"
# shellcheck source=src/operators/ovn/scripts/member-files.sh
. "${0%/*}/member-files.sh"

readonly schema_name=$2 port=$3 raft_port=$4
readonly file=$OVN_DBDIR/ovn$1_db.db draft=$OVN_DBDIR/draft schema=/usr/share/ovn/ovn-$1.ovsschema
readonly socket=$OVN_RUNDIR/ovn$1_db.sock control=$OVN_RUNDIR/ovn$1_db.ctl lobby=$OVN_RUNDIR/lobby
readonly self=${HOSTNAME##*-} majority=$((MEMBERS / 2 + 1))
# Seconds without a leader before a member asks whether the fault is its own.
readonly patience=$((20 + ELECTION_TIMER_MS / 200))
mapfile -t peers < <(seq 0 $((MEMBERS - 1)) | grep -vx "$self")
# The kubelet lists the pod's full name there, in whatever domain the cluster has.
domain=$(grep -om1 "\b$HOSTNAME\.[^[:space:]]*" /etc/hosts)
domain=${domain#*.}
server=''

say() { echo "$(date -u +%FT%TZ)|member|$*" >&2; }
die() {
  say "$@"
  exit 1
}
nap() { sleep "$1" & wait $!; }
host_of() { echo "${HOSTNAME%-*}-$1.$domain"; }
client() { ovsdb-client -vconsole:off -vsyslog:off --timeout=3 --no-leader-only "${tls[@]}" "$@" 2>/dev/null; }
appctl() { ovs-appctl --timeout=5 "--target=$control" "$@" 2>/dev/null; }
table() { client --format=csv --data=bare --no-headings dump "$@"; }

start_server() {
  configure_server "$port" "$1" "\"$2\": {}"
  "${ovsdb_server[@]}" "--unixctl=$control" "${@:3}" &
  server=$!
}

server_runs() { kill -0 "$server" 2>/dev/null; }

# Asked to exit, a leader hands over first.
stop_server() {
  [ -n "$server" ] || return 0
  appctl exit || kill "$server" 2>/dev/null || true
  wait "$server" || true
  server=''
}

# look REMOTE sets cid, index and state: silent; in a lobby, empty, damaged, failing or stale; joining; or, with
# data, apart, follower or leader.
look() {
  local row_cid connected row_index leader name
  state=silent cid='' index=0
  while IFS=, read -r row_cid connected row_index leader name; do
    if [[ $name == Lobby_* ]]; then
      state=${name#Lobby_}
    elif [ "$name" = "$schema_name" ]; then
      cid=$row_cid index=${row_index:-0}
      case $connected,$leader,$index in
        true,true,*) state=leader ;;
        true,*) state=follower ;;
        *,0) state=joining ;;
        *) state=apart ;;
      esac
    fi
  done < <(table "$1" _Server Database cid connected index leader name)
}

look_at_peer() { look "ssl:$(host_of "$1"):$port"; }

may_found() {
  [ -s /etc/ovn-central/pod/found-cluster ] && [ ! -e "$OVN_RUNDIR/has-served" ] || return 1
  local peer
  for peer in "${peers[@]}"; do
    look_at_peer "$peer"
    [[ $state =~ ^(silent|empty|damaged)$ ]] || return 1
  done
}

# wait_in_lobby STATE returns with a file to serve. A member that has one gives it another try after a while.
wait_in_lobby() {
  local name=Lobby_$1 invitation began=$SECONDS kind=stale
  [ "$1" != damaged ] || kind=damaged
  say "this member is $1, and waits for the leader to invite it or for leave to found the cluster"
  rm -f "$lobby.db" "$draft"*
  echo '{"name": "'"$name"'", "tables": {"Invitation": {"columns": {"cid": {"type": "string"}}}}}' >"$lobby.json"
  ovsdb-tool create "$lobby.db" "$lobby.json"
  start_server "$lobby.sock" "$lobby.db" -vconsole:err
  while nap 0.5; do
    server_runs || die "the lobby's server has ended"
    invitation=$(table "unix:$lobby.sock" "$name" Invitation cid | grep -Exm1 '[0-9a-f-]{36}' || true)
    if [ -n "$invitation" ]; then
      say "joining the cluster $invitation"
      [ "$(ovsdb-tool db-cid "$file" 2>/dev/null || echo "$invitation")" = "$invitation" ] || kind=superseded
      [ "$kind" = superseded ] || make_room
      join_cluster "$invitation" "$kind"
      break
    elif [[ $1 =~ ^(empty|damaged)$ ]]; then
      may_found || continue
      say "founding an empty cluster"
      found_cluster "$schema" superseded
      break
    elif ((SECONDS - began > patience)); then
      break
    fi
  done
  stop_server
  rm -f "$OVN_RUNDIR/failures"
}

# The leader's work. It reads the members before it looks, so the id that it removes is never one that joined since.
tend_peers() {
  local listing peer line
  listing=$(appctl cluster/status "$schema_name") || return 0
  for peer in "${peers[@]}"; do
    line=$(grep -m1 " at ssl:${HOSTNAME%-*}-$peer\." <<<"$listing" || true)
    if [[ $line =~ last\ msg\ ([0-9]+) ]] && ((BASH_REMATCH[1] < ELECTION_TIMER_MS)); then continue; fi
    look_at_peer "$peer"
    [[ $state =~ ^(empty|damaged|failing|stale)$ ]] || continue
    if [[ $line =~ ^\ *([0-9a-f]{4})\  ]]; then
      say "member $peer is $state; removing its old id ${BASH_REMATCH[1]}"
      appctl cluster/kick "$schema_name" "${BASH_REMATCH[1]}" >/dev/null || true
    elif [ -z "$line" ]; then
      say "inviting member $peer"
      client transact "ssl:$(host_of "$peer"):$port" \
        '["'"Lobby_$state"'", {"op": "insert", "table": "Invitation", "row": {"cid": "'"$1"'"}}]' >/dev/null || true
    fi
  done
}

upgrade_schema() {
  local served shipped
  served=$(client get-schema-version "unix:$socket" "$schema_name") || return 1
  shipped=$(ovsdb-tool schema-version "$schema")
  ovsdb-tool compare-versions "$served" '<' "$shipped" || return 0
  say "converting the database from schema $served to $shipped"
  ovsdb-client --timeout=600 convert "unix:$socket" "$schema"
}

# Whether a majority of all members works without this one.
others_are_well() {
  local peer well=0 led=false
  for peer in "${peers[@]}"; do
    look_at_peer "$peer"
    [ "$state" != leader ] || led=true
    [[ ! $state =~ ^(leader|follower)$ ]] || well=$((well + 1))
  done
  $led && ((well >= majority))
}

# is_last_good_copy CID INDEX: every member answers, too few have data ever to elect a leader, and none has more.
is_last_good_copy() {
  local peer holders=1
  for peer in "${peers[@]}"; do
    look_at_peer "$peer"
    [[ ! $state =~ ^(empty|damaged)$ ]] || continue
    [ "$state" = apart ] && [ "$cid" = "$1" ] && ((index < $2 || (index == $2 && peer > self))) || return 1
    holders=$((holders + 1))
  done
  ((holders < majority))
}

# Runs the database until it has to start afresh, with `verdict` saying as what.
serve() {
  local well_at=$SECONDS upgraded=false settled=false status=0
  start_server "$socket" "$file"
  while server_runs; do
    look "unix:$socket"
    case $state in
      leader | follower)
        well_at=$SECONDS
        if ! $settled; then
          settled=true
          : >"$OVN_RUNDIR/has-served"
          rm -f "$OVN_RUNDIR/failures"
          prune_set_aside
        fi
        if [ "$state" = leader ]; then
          tend_peers "$cid"
          $upgraded || ! upgrade_schema || upgraded=true
        fi
        ;;
      silent) well_at=$SECONDS ;; # It is busy, as with a large snapshot.
      joining)
        if ((SECONDS - well_at > patience)); then
          stop_server
          verdict=stale
          holds_data || rm "$file"
          return
        fi
        ;;
      apart)
        if ((SECONDS - well_at > patience / 2)) && is_last_good_copy "$cid" "$index"; then
          say "most members have lost their data; founding the cluster anew from this member's"
          refound_from_own_data
          return
        elif ((SECONDS - well_at > patience)) && others_are_well; then
          stop_server
          verdict=stale
          return
        fi
        ;;
    esac
    nap 1
  done
  wait "$server" || status=$?
  server=''
  # A kill says nothing about the file.
  [[ $status =~ ^(0|137|143)$ ]] || echo "$status" >>"$OVN_RUNDIR/failures"
  die "ovsdb-server has ended with status $status"
}

trap 'stop_server; exit 0' TERM INT
[ -w "$OVN_DBDIR" ] || die "$OVN_DBDIR is not writable"
verdict=''
if [ -e "$OVN_RUNDIR/failures" ] && (($(wc -l <"$OVN_RUNDIR/failures") >= 2)); then verdict=failing; fi
while true; do
  if [ ! -s "$file" ]; then
    verdict=empty
  elif is_damaged; then
    verdict=damaged
  fi
  [ -z "$verdict" ] || wait_in_lobby "$verdict"
  verdict=''
  serve
done
