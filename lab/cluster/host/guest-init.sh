#!/bin/busybox sh
# shellcheck shell=dash
# /init of a virtual machine: mounts its disks, brings the lab's Python package, and hands over to systemd.
set -eu
/bin/busybox --install -s /bin
mkdir -p /proc /dev /root
mount -t proc proc /proc
mount -t devtmpfs dev /dev
# The emulated processor lacks what some variants of a module need.
for module in /modules/*; do insmod "$module" || true; done

mount -t ext4 -o noatime /dev/vda /root
mount -t ext4 -o noatime /dev/vdb /root/var/lib/containerd
cp -a /lab /root/opt/
umount /proc
mount -o move /dev /root/dev
exec switch_root /root /usr/lib/systemd/systemd
