#!/bin/bash
# A host with no daemons.
exec sleep infinity
