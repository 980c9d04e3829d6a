"""Addresses: a name is resolved once, and refused if any answer is not public.

The ranges are listed here because `is_global` changes between Python releases and lets some of them through.
"""

import socket
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import NamedTuple

from sayso.checks.fences.settings import Fences
from sayso.checks.fences.stops import Failed, Refused

Ranges = tuple[tuple[IPv4Network | IPv6Network, str], ...]

# The first range that holds an address names it.
NOT_PUBLIC: Ranges = tuple(
    (ip_network(network), kind)
    for kind, networks in {
        "unspecified": "0.0.0.0/8 ::/128",
        "loopback": "127.0.0.0/8 ::1/128",
        "private": "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7 fec0::/10",
        "link-local": "169.254.0.0/16 fe80::/10",
        "carrier-grade NAT": "100.64.0.0/10",
        "multicast": "224.0.0.0/4 ff00::/8",
        "benchmark": "198.18.0.0/15 2001:2::/48",
        "documentation": "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 2001:db8::/32 3fff::/20",
        "IPv4-mapped": "::ffff:0:0/96",
        "NAT64": "64:ff9b::/96 64:ff9b:1::/48",
        "6to4": "192.88.99.0/24 2002::/16",
        "reserved": "192.0.0.0/24 240.0.0.0/4 2001::/23 ::/3 4000::/2 8000::/1",
    }.items()
    for network in networks.split()
)

# Where clouds hand out credentials. No setting opens these.
METADATA = frozenset(
    ip_address(address)
    for addresses in {
        "most clouds": "169.254.169.254",
        "AWS": "169.254.170.2 169.254.170.23 fd00:ec2::254 fd00:ec2::23",
        "Google": "fd20:ce::254",
        "Azure": "168.63.129.16",
        "Alibaba": "100.100.100.200",
        "Oracle": "192.0.0.192",
        "Tencent": "169.254.0.23",
        "Scaleway": "169.254.42.42 fd00:42::42",
    }.values()
    for address in addresses.split()
)
_ENDS_IN_IPV4 = tuple(map(IPv6Network, ("::/96", "::ffff:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48")))


def system_resolver(host: str) -> Sequence[str]:
    return [str(answer[4][0]) for answer in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


class AddressFence(NamedTuple):
    fences: Fences
    resolver: Callable[[str], Sequence[str]] = system_resolver
    not_public: Ranges = NOT_PUBLIC

    def admit(self, host: str) -> list[str]:
        """The only addresses that a request to `host` may connect to."""
        try:
            answers = list(dict.fromkeys(self.resolver(host)))
        except (OSError, UnicodeError) as error:
            raise Failed(f"{host} cannot be resolved ({error})") from error
        for answer in answers:
            address = ip_address(answer.partition("%")[0])
            subject = f"{host} is" if host == answer else f"{host} resolves to {answer}, which is"
            if address in METADATA or _carried(address) in METADATA:
                raise Refused(f"{subject} a cloud metadata address; no setting opens it")
            kind = next((kind for network, kind in self.not_public if address in network), None)
            if kind and not self.fences.allow_local_targets:
                raise Refused(f"{subject} not a public address ({kind}); {self.fences.to_open('allow_local_targets')}")
        return answers


def _carried(address: IPv4Address | IPv6Address) -> IPv4Address | None:
    """The IPv4 address that an IPv6 one stands for."""
    if isinstance(address, IPv4Address):
        return None
    if any(address in network for network in _ENDS_IN_IPV4):
        return IPv4Address(address.packed[-4:])
    return address.sixtofour
