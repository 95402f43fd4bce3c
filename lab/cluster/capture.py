"""Packet captures, to see which way a probe went."""

import socket
from pathlib import Path

from lab.cluster import netns

GENEVE = "GENEVE"
BARE = "bare"

_ETH_P_ALL = 3
_SO_RCVBUFFORCE = 33
_GENEVE_PORT = 6081


def wrapping(frame: bytes) -> str:
    """GENEVE or BARE, by the outermost headers of an Ethernet frame."""
    ethertype, packet = frame[12:14], frame[14:]
    if ethertype == b"\x08\x00":
        protocol, transport = packet[9], packet[(packet[0] & 0x0F) * 4 :]
    elif ethertype == b"\x86\xdd":
        protocol, transport = packet[6], packet[40:]
    else:
        return BARE
    port = int.from_bytes(transport[2:4], "big")
    return GENEVE if protocol == socket.IPPROTO_UDP and port == _GENEVE_PORT else BARE


class Capture:
    """Collects the frames that cross an interface, both ways, from now on.

    The kernel queues a frame here before it passes the frame on. So once a reply has arrived, the
    whole exchange can be read with no waiting.
    """

    def __init__(self, namespace: Path, interface: str) -> None:
        self._frames: list[bytes] = []
        self._socket = netns.open_socket(namespace, socket.AF_PACKET, socket.SOCK_RAW)
        self._socket.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, 32 << 20)
        self._socket.bind((interface, _ETH_P_ALL))
        self._socket.setblocking(False)

    def frames(self) -> list[bytes]:
        try:
            while True:
                self._frames.append(self._socket.recv(65536))
        except BlockingIOError:
            return self._frames

    def wrappings(self, token: str) -> set[str]:
        """How the exchange with that token crossed the interface; empty if it did not."""
        return {wrapping(frame) for frame in self.frames() if token.encode() in frame}

    def close(self) -> None:
        self._socket.close()
