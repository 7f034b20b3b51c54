"""Keeps a file's stamp in an extended attribute or, where there are none, in a file of its own.

Either way the stamp is tied to the file's digest, so a file that was edited in place has no stamp.
"""

import errno
import os
import sys

import msgspec

from pressrun.model.commits import Stamp
from pressrun.model.origins import digest_of
from pressrun.storage.staging import RESERVED_PREFIX

_ATTRIBUTE = "user.pressrun"
_NO_ATTRIBUTES = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EPERM, errno.EACCES)
# Binary, so that the usual stamp fits into an ext4 inode and costs no block of its own.
_Packed = tuple[bytes, bytes | None, int, int, bytes | None]
_DIGEST_DIGITS = 16


def pack(stamp: Stamp, sha256: str) -> bytes:
    origin, replaces = (digest and bytes.fromhex(digest) for digest in (stamp.origin, stamp.replaces))
    return msgspec.msgpack.encode(
        (bytes.fromhex(sha256[:_DIGEST_DIGITS]), origin, stamp.run_started_us, stamp.offset, replaces)
    )


def attach(path: str, packed: bytes) -> bool:
    """False where the file system has no extended attributes."""
    if sys.platform != "linux":
        return False
    try:
        os.setxattr(path, _ATTRIBUTE, packed)
    except OSError as error:
        if error.errno not in _NO_ATTRIBUTES:
            raise
        return False
    return True


def sidecar_key(key: str, sha256: str) -> str:
    """Named by content too, so that writers who race for one key cannot replace each other's stamps."""
    name = digest_of(key, sha256)
    return f"{RESERVED_PREFIX}origins/{name[:2]}/{name}"


def read(root: str, key: str, descriptor: int, sha256: str) -> Stamp | None:
    packed = _attached(descriptor)
    try:
        if packed is None:
            with open(os.path.join(root, sidecar_key(key, sha256)), "rb") as sidecar:
                packed = sidecar.read()
        digest, origin, run_started_us, offset, replaces = msgspec.msgpack.decode(packed, type=_Packed)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    if digest.hex() != sha256[:_DIGEST_DIGITS]:
        return None
    return Stamp(
        origin.hex() if origin else None, run_started_us, offset, replaces.hex() if replaces else None
    )


def _attached(descriptor: int) -> bytes | None:
    if sys.platform != "linux":
        return None
    try:
        return os.getxattr(descriptor, _ATTRIBUTE)
    except OSError as error:
        if error.errno not in (errno.ENODATA, *_NO_ATTRIBUTES):
            raise
        return None
