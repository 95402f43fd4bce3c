# shellcheck shell=bash
# What an ordinary server runs, from Debian's own packages. The host with the number $MANAGED has eth0's address from
# DHCP, its DNS from systemd-resolved, and shares 172.19.0.77 with the others through keepalived. Even numbers have
# systemd-networkd and ufw, and odd ones NetworkManager and firewalld.

await() {
  for _ in $(seq 300); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.2
  done
  echo "gave up on: $*" >&2
  return 1
}

start_networkd_and_ufw() {
  printf '[Match]\nName=eth0\n[Network]\nDHCP=ipv4\n' >/etc/systemd/network/eth0.network
  supervise /usr/lib/systemd/systemd-networkd
  # It loads the machine's modules otherwise.
  sed -i 's/^IPT_MODULES=.*/IPT_MODULES=""/' /etc/default/ufw
  ufw allow 10250/tcp
  ufw allow to 224.0.0.18
  ufw --force enable
  /usr/lib/ufw/ufw-init force-reload
}

start_network_manager_and_firewalld() {
  # A udev rule of NetworkManager's keeps it off veths, but there is no udev here.
  printf '[main]\ndns=systemd-resolved\n[keyfile]\nunmanaged-devices=driver:veth,except:interface-name:eth0\n' \
    >/etc/NetworkManager/conf.d/lab.conf
  install -m 600 /dev/stdin /etc/NetworkManager/system-connections/eth0.nmconnection <<END
[connection]
id=eth0
type=ethernet
interface-name=eth0
[ipv4]
method=auto
[ipv6]
method=link-local
END
  firewall-offline-cmd --add-port=10250/tcp
  firewall-offline-cmd --zone=public --add-protocol=vrrp
  supervise firewalld --nofork --nopid
  await firewall-cmd --state
  supervise NetworkManager --no-daemon
  await nmcli connection up eth0
}

mkdir -p /run/dbus /run/systemd
supervise dbus-daemon --system --nofork --nopidfile
await test -S /run/dbus/system_bus_socket
supervise /usr/lib/systemd/systemd-resolved
ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf
if ((MANAGED % 2 == 0)); then start_networkd_and_ufw; else start_network_manager_and_firewalld; fi
await getent hosts outside.test

cat >/etc/keepalived/keepalived.conf <<END
vrrp_instance lab {
  interface eth0
  virtual_router_id 19
  priority $((250 - MANAGED))
  virtual_ipaddress {
    172.19.0.77/32
  }
}
END
supervise keepalived --dont-fork --log-console --vrrp
