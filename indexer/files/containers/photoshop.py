"""Photoshop's image resources, in which JPEG, PNG and TIFF keep IPTC."""

from indexer.files.containers.blocks import Blocks

IPTC_RESOURCE, IPTC_DIGEST = b"8BIM\x04\x04", b"8BIM\x04\x25"


def add_resources(blocks: Blocks, resources: bytes) -> None:
    """What an earlier block said stands."""
    blocks.iptc = blocks.iptc or _resource(resources, IPTC_RESOURCE)
    blocks.iptc_digest = blocks.iptc_digest or _resource(resources, IPTC_DIGEST)


def _resource(resources: bytes, signature: bytes) -> bytes:
    """It is found by its signature, so that a damaged resource before it does not hide it."""
    name_at = resources.find(signature) + len(signature)
    if not len(signature) <= name_at < len(resources):
        return b""
    length_at = name_at + resources[name_at] // 2 * 2 + 2  # a name is its length and its text, made even
    length = int.from_bytes(resources[length_at : length_at + 4])
    return resources[length_at + 4 : length_at + 4 + length]
