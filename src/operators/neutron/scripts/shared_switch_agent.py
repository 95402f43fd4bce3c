"""Starts Neutron's metadata agent on an Open vSwitch that the pod network shares.

The agent reads only `system-id` and `ovn-bridge`, which are the pod network's there. The chassis's
own keys end in its system id.
"""

import sys
from importlib import import_module, metadata
from typing import Any

PREFIX, BRIDGE = "ovn-bridge-", "br-guest"


def shared_chassis(agent: Any) -> str | None:
    settings: dict[str, str] = agent.ovs_idl.db_get("Open_vSwitch", ".", "external_ids").execute()
    keys = [key for key, value in settings.items() if key.startswith(PREFIX) and value == BRIDGE]
    return keys[0].removeprefix(PREFIX) if keys else None


del sys.argv[0]
main = metadata.entry_points(group="console_scripts")[sys.argv[0]].load()
Agent = import_module("neutron.agent.ovn.metadata.agent").MetadataAgent
# A release without these two fails here, and not by acting as the wrong chassis.
plain_name, plain_bridge = Agent._get_own_chassis_name, Agent._get_ovn_bridge
Agent._get_own_chassis_name = lambda agent: shared_chassis(agent) or plain_name(agent)
Agent._get_ovn_bridge = lambda agent: BRIDGE if shared_chassis(agent) else plain_bridge(agent)
sys.exit(main())
