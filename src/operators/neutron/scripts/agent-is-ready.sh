#!/bin/sh
# The agent listens for its proxies, and is connected to the Southbound database:  agent-is-ready SOCKET PORT...
test -S "$1" || { echo "the agent has not started"; exit 1; }
shift
for port; do
  # The network is the host's, and ss names a process only for the pod's own sockets.
  ss -Htnp state established "dport = :$port" | grep -q users: && exit
done
echo "the agent is not connected to the Southbound database"
exit 1
