#!/bin/bash
# Pid 1 of a host, started in new namespaces: assembles the root, enters it, and runs $ROLE.sh.
# Each argument is CONTROLLERS=FOLDER, the host's cgroup in one hierarchy.
set -euo pipefail
: "${NAME:?}" "${ROLE:?}" "${DISK:?}" "${LOWER:?}" "${TOOLS:?}" "${CONFIG:?}"
umask 022

if [ -z "${IN_CGROUP:-}" ]; then
  # /proc is still the machine's, so this is the pid that the machine knows.
  read -ra stat </proc/self/stat
  echo "${stat[0]} ${stat[21]} $(</proc/sys/kernel/random/boot_id)" >"$DISK/pid"
  for group; do echo 0 >"${group#*=}/cgroup.procs"; done
  IN_CGROUP=1 exec unshare --cgroup bash "$0" "$@"
fi

root=$DISK/root
mkdir -p "$DISK"/{upper,work,root,containerd,kubelet,etcd}
mount -t overlay overlay -o "lowerdir=$LOWER,upperdir=$DISK/upper,workdir=$DISK/work" "$root"
cd "$root"

bind() {
  mkdir -p "$2"
  mount --bind -o "${3:-rw}" "$1" "$2"
}
# Containers are overlays too, and an overlay cannot be the upper layer of another.
for store in containerd kubelet etcd; do bind "$DISK/$store" "var/lib/$store"; done
bind "$DISK/log" var/log
bind "$TOOLS" opt/bin ro
bind "$CONFIG" lab ro
[ ! -d /lib/modules ] || bind /lib/modules usr/lib/modules ro

mount -t tmpfs -o mode=755 tmpfs run
mkdir run/{netns,lock,fake}
mount -t proc proc proc
mount -t sysfs sysfs sys
# Not mounted with -o ro: that marks the superblock, and privileged pods would inherit it.
mount -o remount,bind,ro sys

# A small /dev of its own, because a privileged pod gets every device of its node.
mount -t tmpfs -o mode=755 tmpfs dev
mkdir dev/{pts,shm,net}
cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} dev/
mknod -m 666 dev/net/tun c 10 200
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
mount -t tmpfs tmpfs dev/shm
ln -s pts/ptmx dev/ptmx
ln -s null dev/kmsg # kubelet insists on it

if [ "${1%%=*}" = unified ]; then
  mount -t cgroup2 cgroup2 sys/fs/cgroup
  # Only a cgroup without processes can hand controllers down to the pods.
  mkdir sys/fs/cgroup/init
  echo 0 >sys/fs/cgroup/init/cgroup.procs
  sed -E 's/[^ ]+/+&/g' sys/fs/cgroup/cgroup.controllers >sys/fs/cgroup/cgroup.subtree_control
else
  mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
  for group; do
    controllers=${group%%=*}
    mkdir "sys/fs/cgroup/$controllers"
    mount -t cgroup -o "$controllers" cgroup "sys/fs/cgroup/$controllers"
    for one in ${controllers//,/ }; do
      [ "$one" = "$controllers" ] || ln -s "$controllers" "sys/fs/cgroup/$one"
    done
  done
fi

hostname "$NAME"
echo "$NAME" >etc/hostname
printf '127.0.0.1 localhost\n::1 localhost\n' >etc/hosts
rm -f etc/resolv.conf
: >etc/resolv.conf
md5sum <<<"$NAME" | cut -c1-32 >etc/machine-id

# These sysctls belong to the whole machine. Kubelet gets plain files with the values it would set.
for folder in vm kernel fs; do bind "proc/sys/$folder" "proc/sys/$folder" ro; done
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000 \
  "kernel/random/boot_id=$(</proc/sys/kernel/random/uuid)"; do
  name=${setting%=*}
  echo "${setting#*=}" >"run/fake/${name##*/}"
  mount --bind "run/fake/${name##*/}" "proc/sys/$name"
done

mkdir -p .machine
pivot_root . .machine
cd /
hash -r
umount --lazy /.machine
mount --make-rshared / # for pods with bidirectional mounts

: >/run/lab-booted
read -r _ # the lab has connected the NICs; if it died instead, so does this host
exec env -i PATH=/opt/bin:/usr/sbin:/usr/bin catatonit -- bash "/lab/$ROLE.sh" </dev/null
