#!/bin/bash
# Backs both databases up into /backup. With RESTORE set to the name of a file there, it then puts that one back.
set -euo pipefail
cd /backup

die() {
  echo "backup: $*" >&2
  exit 1
}

# ask nb|sb STEP INPUT OUTPUT COMMAND... has the leader do it, whose data is never behind. While the members elect one,
# ovsdb-client gives up at once, or loses its connection. Each step can be repeated, so it is for five minutes.
ask() {
  local remote=$OVN_NB_CONNECTION name=OVN_Northbound end=$((SECONDS + 300)) complaint waits=false
  local no_leader='no servers were available|failed to connect|transaction failed|not leader|lost leadership|cluster error'
  [ "$1" = nb ] || remote=$OVN_SB_CONNECTION name=OVN_Southbound
  until complaint=$(ovsdb-client -vconsole:warn -vsyslog:off --timeout=1500 --private-key=/etc/ovn/tls/tls.key \
    --certificate=/etc/ovn/tls/tls.crt --ca-cert=/etc/ovn/tls/ca.crt "${@:5}" "$remote" "$name" 2>&1 <"$3" >"$4"); do
    [[ $complaint =~ $no_leader ]] || die "$2 of $name failed: $complaint"
    ((SECONDS < end)) || die "$2 of $name failed, since it has had no leader for five minutes: $complaint"
    $waits || echo "$2 of $name waits for a leader"
    waits=true
    sleep 1
  done
}

# A backup is a schema and one transaction, each with a checksum.
is_whole() { [ -s "$1" ] && ovsdb-tool show-log "$1" >/dev/null && [ "$(grep -c '^OVSDB JSON ' "$1")" -ge 2 ]; }

back_up() {
  local db name
  stamp=$(date -u +%Y%m%dT%H%M%SZ)
  for db; do
    name=$db-$stamp.backup
    ask "$db" "the backup" /dev/null "$name.tmp" backup
    is_whole "$name.tmp" || die "the $db database gave an empty or broken backup"
    sync "$name.tmp"
    mv "$name.tmp" "$name"
    echo "wrote $name"
  done
}

# Spares each database's newest backup, however old it is.
prune() {
  local db name
  for db in nb sb; do
    find . -maxdepth 1 -name "$db-*.backup" -printf '%T@ %P\n' | sort -rn | tail -n +2 | while read -r _ name; do
      find "$name" -mmin "+$((RETENTION_DAYS * 24 * 60))" -printf 'deleted %p\n' -delete
    done
  done
}

find . -maxdepth 1 -name '*.backup.tmp' -mmin +60 -delete
trap 'rm -f ./*-"${stamp:-}".backup.tmp' EXIT
if [ -z "${RESTORE:-}" ]; then
  prune # First, or a volume that is full would stay so.
  back_up nb sb
  prune
  exit
fi

[[ $RESTORE =~ ^(nb|sb)-[0-9A-Z]+\.backup$ && -f $RESTORE ]] || die "there is no backup $RESTORE; there are: $(echo ./*.backup)"
db=${RESTORE%%-*}
is_whole "$RESTORE" || die "$RESTORE is damaged, so nothing was restored"
# It may be of an earlier release.
ask "$db" "reading the schema" /dev/null /tmp/schema get-schema
ovsdb-tool convert "$RESTORE" /tmp/schema /tmp/snapshot
back_up "$db"
ask "$db" "the restore" /tmp/snapshot /dev/null --force restore
echo "restored $RESTORE"
