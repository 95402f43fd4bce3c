#!/bin/bash
# A node without a kubelet: the daemons that the chart runs beside the agent.
# shellcheck source=lab/cluster/host/common.sh
. /lab/common.sh

mkdir -p /run/openvswitch /run/ovn
supervise ovenbird-daemon switch "$(</lab/datapath)"
for daemon in northbound southbound northd controller; do supervise ovenbird-daemon $daemon; done
wait
