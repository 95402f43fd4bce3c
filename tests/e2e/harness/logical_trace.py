"""Whether a pod's first packet gets through the nodes' switches, by ovn-trace."""

from harness.places import Place, Pod, Target

_SCRIPT = r"""
mac() { ovn-nbctl lsp-get-addresses "$1" | cut -d" " -f1; }
router=$(ovn-nbctl --bare --columns=mac list Logical_Router_Port "rtos-$1")
source=$router destination=$router
[ -z "$2" ] || source=$(mac "$2")
[ -z "$3" ] || destination=$(mac "$3")
ovn-trace --no-friendly-names --ct=new --ct=new --ct=new --ct=new "$1" \
  "inport == \"${2:-stor-$1}\" && eth.src == $source && eth.dst == $destination && $4"
"""


def _port_of(place: Place, node: Place) -> str:
    is_here = isinstance(place, Pod) and place.node is node
    return f"{place.metadata['namespace']}_{place.name}" if is_here else ""


def arrives(client: Pod, server: Place, target: Target) -> bool:
    """All ACLs are on the nodes' own switches, so the routers between them are left out."""
    ip, protocol = f"ip{target.family.version}", target.protocol.lower()
    packet = (
        f"{ip}.src == {client.address(target.family)} && {ip}.dst == {target.address}"
        f" && ip.ttl == 64 && {protocol}.src == 40000 && {protocol}.dst == {target.port}"
    )

    def crosses(node: Place) -> bool:
        sender, receiver = _port_of(client, node), _port_of(server, node)
        router = f"stor-{node.name}"
        trace = node.run("sh", "-ec", _SCRIPT, "sh", node.name, sender, receiver, packet)
        return f'output to "{receiver or router}"' in trace

    return all(map(crosses, {client.node, server.node if isinstance(server, Pod) else client.node}))
