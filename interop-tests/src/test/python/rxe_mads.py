"""An agent of the kernel's MAD layer, through libibumad. The kernel does the RMPP."""

import ctypes
import os
import struct

_HEADER = 64  # struct ib_user_mad
_STATUS_AT = 4
_ADDRESS_AT = 20
_GSI_QP = 1
_GSI_QKEY = 0x80010000
_HOP_LIMIT = 64
_RETRIES = 3
_LONGEST = 1 << 20

_umad = ctypes.CDLL("libibumad.so.3")


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(-result, os.strerror(-result))
    return result


class Agent:
    """Speaks version 1 of a class. With an OUI it uses RMPP, and may serve a method below 64."""

    def __init__(self, device: str, management_class: int, oui: int, method: int) -> None:
        self._port = _checked(_umad.umad_open_port(device.encode(), 1))
        if oui:
            methods = (ctypes.c_uint64 * 2)(1 << method if method else 0)
            agent = _umad.umad_register_oui(
                self._port, management_class, 1, oui.to_bytes(3), methods
            )
        else:
            agent = _umad.umad_register(self._port, management_class, 1, 0, None)
        self._agent = _checked(agent)

    def close(self) -> None:
        _umad.umad_close_port(self._port)

    def send(self, gid: bytes, gid_index: int, mad: bytes, response_ms: int) -> None:
        """The kernel passes a response on only if it was told to wait for one."""
        address = struct.pack(
            "!IIHBBBBBB16s", _GSI_QP, _GSI_QKEY, 0, 0, 0, 1, gid_index, _HOP_LIMIT, 0, gid
        )
        buffer = ctypes.create_string_buffer(
            (bytes(_ADDRESS_AT) + address).ljust(_HEADER, b"\0") + mad
        )
        _checked(_umad.umad_send(self._port, self._agent, buffer, len(mad), response_ms, _RETRIES))

    def receive(self, seconds: int) -> bytes:
        buffer = ctypes.create_string_buffer(_HEADER + _LONGEST)
        length = ctypes.c_int(_LONGEST)
        _checked(_umad.umad_recv(self._port, buffer, ctypes.byref(length), seconds * 1000))
        # A send that failed comes back with its errno.
        _checked(-struct.unpack_from("=I", buffer, _STATUS_AT)[0])
        return buffer.raw[_HEADER : _HEADER + length.value]
