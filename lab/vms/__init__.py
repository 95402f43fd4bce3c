"""A cluster of virtual machines, for the tests that need Open vSwitch's kernel datapath."""
