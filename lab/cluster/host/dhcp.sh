#!/bin/bash
# The first network's DHCP and DNS server. A host's number ends both its MAC address and its IP address.
leases=()
for number in $(seq 2 201); do
  leases+=("--dhcp-host=02:00:00:00:00:$(printf %02x "$number"),172.19.0.$number")
done
# A lease has the shortest time that dnsmasq gives, and is renewed every ten seconds.
exec dnsmasq --keep-in-foreground --log-facility=- --no-resolv --no-hosts --conf-file=/dev/null \
  --interface=eth0 --dhcp-authoritative --dhcp-leasefile=/run/leases --dhcp-range=172.19.0.0,static,2m \
  --dhcp-option=option:T1,10 --dhcp-option=option:T2,60 --address=/outside.test/203.0.113.1 "${leases[@]}"
