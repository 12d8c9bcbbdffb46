"""Photoshop's image resources, in which JPEG, PNG and TIFF keep IPTC."""

IPTC_RESOURCE = b"8BIM\x04\x04"


def iptc_among(resources: bytes) -> bytes:
    """It is found by its signature, so that a damaged resource before it does not hide it."""
    name_at = resources.find(IPTC_RESOURCE) + len(IPTC_RESOURCE)
    if not len(IPTC_RESOURCE) <= name_at < len(resources):
        return b""
    length_at = name_at + resources[name_at] // 2 * 2 + 2  # a name is its length and its text, made even
    length = int.from_bytes(resources[length_at : length_at + 4])
    return resources[length_at + 4 : length_at + 4 + length]
