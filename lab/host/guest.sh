#!/bin/bash
# Pid 1 of a virtual machine. It runs each line of the second serial port, and answers with the status and the
# output. Both are in base64.
export PATH=/usr/sbin:/usr/bin
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
exec 3<>/dev/ttyS1
stty raw -echo <&3
echo ready >&3
while read -r line <&3; do
  bash -c "$(base64 -d <<<"$line")" </dev/null >/run/output 2>&1 3>&-
  echo "$? $(base64 -w0 /run/output)" >&3
done
