#!/bin/bash
# A host that only unpacks images, for the virtual machines' disks.
exec containerd --config /lab/containerd.toml
