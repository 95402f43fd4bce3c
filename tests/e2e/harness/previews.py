"""Reading what `ovenbird preview` says of one connection."""

from ipaddress import ip_address, ip_network

from lab.cluster.kube import Object


def has_port(texts: list[str], protocol: str, port: int) -> bool:
    for text in texts:
        name, _, numbers = text.partition("/")
        first, _, last = numbers.partition("-")
        if name == protocol.lower() and (not first or int(first) <= port <= int(last or first)):
            return True
    return False


def _is_within(end: str, name: str) -> bool:
    """An end outside is an address."""
    is_range = name[0].isdigit() or ":" in name
    return name == end if "/" in end or not is_range else ip_address(end) in ip_network(name)


def _stands_for(entry: Object, side: str, end: str) -> bool:
    if not _is_within(end, entry[side]):
        return False
    return "/" in end or not any(_is_within(end, each) for each in entry.get("except", []))


def says(entries: list[Object], source: str, destination: str, family: str, *port) -> bool:
    """Whether a preview's `closed` or `opened` has the connection."""
    return any(
        entry.get("family", family) == family
        and _stands_for(entry, "source", source)
        and _stands_for(entry, "destination", destination)
        and has_port(entry["ports"], *port)
        for entry in entries
    )
