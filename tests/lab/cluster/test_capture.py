import socket
import struct

import pytest

from lab.cluster import capture


def frame(version, protocol, source_port, port, options=b""):
    if version == 4:
        header = bytes([0x45 + len(options) // 4]) + bytes(8) + bytes([protocol]) + bytes(10)
        packet = b"\x08\x00" + header + options
    else:
        packet = b"\x86\xdd\x60" + bytes(5) + bytes([protocol]) + bytes(33)
    return bytes(12) + packet + struct.pack("!HH", source_port, port) + bytes(20)


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.parametrize(
    ("protocol", "source_port", "port", "expected"),
    [
        (socket.IPPROTO_UDP, 40000, 6081, capture.GENEVE),
        (socket.IPPROTO_UDP, 6081, 40000, capture.BARE),
        (socket.IPPROTO_TCP, 40000, 6081, capture.BARE),
    ],
)
def test_only_udp_to_port_6081_is_geneve(version, protocol, source_port, port, expected):
    assert capture.wrapping(frame(version, protocol, source_port, port)) == expected


def test_ipv4_options_are_stepped_over():
    assert capture.wrapping(frame(4, socket.IPPROTO_UDP, 1, 6081, bytes(8))) == capture.GENEVE
