"""Telling this computer from the rest of the network."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network


def is_loopback(host: str) -> bool:
    """For an address or a name. No name is looked up: whoever owns a name decides what it resolves to."""
    address = plain_address(host)
    return address.is_loopback if address else host.lower().removesuffix(".") == "localhost"


def client_network(host: str) -> str:
    """What one client controls: an IPv4 address, or a whole IPv6 /64."""
    address = plain_address(host)
    if isinstance(address, IPv6Address):
        return str(ip_network((int(address), 64), strict=False))
    return str(address or host)


def plain_address(host: str) -> IPv4Address | IPv6Address | None:
    """An IPv4 address is the same whether or not IPv6 wraps it. A name gives None."""
    try:
        address = ip_address(host.strip("[]"))
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
