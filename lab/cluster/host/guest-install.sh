#!/bin/sh
# Runs in a copy of a Debian 13 root that has a kernel's modules, kubeadm and the kubelet, and makes it a node's disk.
set -eu
export PATH=/usr/sbin:/usr/bin

depmod "$(ls /usr/lib/modules)"
rm -rf /etc/hostname /etc/resolv.conf /etc/cni/net.d /etc/openvswitch/conf.db /etc/openvswitch/system-id.conf
: >/etc/machine-id
: >/etc/resolv.conf
printf '127.0.0.1 localhost\n::1 localhost\n' >/etc/hosts
mkdir -p /etc/cni/net.d /etc/kubernetes/manifests /opt/cni/bin /var/lib/containerd
cp /usr/lib/cni/loopback /opt/cni/bin/

# kubeadm refuses a node that does not forward.
cat >/etc/sysctl.d/kubernetes.conf <<'END'
net.ipv4.ip_forward = 1
net.ipv6.conf.all.forwarding = 1
END

cat >/etc/containerd/config.toml <<'END'
version = 2

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:lab"
# containerd's own default, which Debian's build changes.
cni = {bin_dir = "/opt/cni/bin"}

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
# Under emulation runc takes seconds to start, and the kubelet starts it for every probe.
options = {SystemdCgroup = true, BinaryName = "crun"}
END

# `kubeadm join` writes the files that it names, and starts it.
cat >/etc/systemd/system/kubelet.service <<'END'
[Unit]
Wants=containerd.service
After=containerd.service
ConditionPathExists=/var/lib/kubelet/config.yaml

[Service]
EnvironmentFile=/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --housekeeping-interval=5m $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=5

[Install]
WantedBy=multi-user.target
END

# Go's collector and its signals are dear under emulation, and memory is not.
mkdir -p /etc/systemd/system.conf.d
cat >/etc/systemd/system.conf.d/go.conf <<'END'
[Manager]
DefaultEnvironment=GOGC=400 GODEBUG=asyncpreemptoff=1
END

cat >/etc/systemd/system/lab-guest.service <<'END'
[Unit]
Description=Runs the lab's commands

[Service]
WorkingDirectory=/opt
ExecStart=/usr/bin/python3 -m lab.vms.guest
StandardError=journal+console
Restart=always

[Install]
WantedBy=multi-user.target
END

# Where NetworkManager runs, it has the uplink, and systemd-networkd the second NIC.
cat >/etc/NetworkManager/conf.d/lab.conf <<'END'
[main]
no-auto-default=*
[keyfile]
unmanaged-devices=interface-name:eth1
END

# netplan's units allow themselves ten seconds.
mkdir -p /etc/systemd/system/netplan-ovs-.service.d
printf '[Service]\nTimeoutStartSec=600\n' >/etc/systemd/system/netplan-ovs-.service.d/lab.conf

systemctl enable containerd kubelet lab-guest systemd-networkd
systemctl disable openvswitch-switch NetworkManager
# netplan would start it at each boot.
systemctl mask ovsdb-server
# Nobody logs in, and nothing should start by the clock in the middle of a test.
systemctl mask getty.target systemd-logind.service timers.target
