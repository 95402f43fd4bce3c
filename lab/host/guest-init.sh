#!/bin/busybox sh
# shellcheck shell=dash
# /init of a virtual machine: assembles a root from the machine's folders, and enters it.
set -eu
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /top /root
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
for module in /modules/*; do insmod "$module"; done

share() {
  mkdir -p "$2"
  mount -t 9p -o trans=virtio,version=9p2000.L,cache=loose,msize=512000,ro "$1" "$2"
}
for layer in 0 1 2; do share layer$layer /layer$layer; done
mount -t tmpfs tmpfs /top
mkdir /top/upper /top/work
mount -t overlay -o lowerdir=/layer0:/layer1:/layer2,upperdir=/top/upper,workdir=/top/work overlay /root
share modules /root/usr/lib/modules
share config /root/lab
mount -t tmpfs tmpfs /root/run
for folder in proc sys dev; do mount -o move /$folder /root/$folder; done
exec switch_root /root /bin/bash /lab/guest.sh
