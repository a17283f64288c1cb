"""What may be said of a stream's URL, any part of which can hold a password or a key."""

import re
from typing import NamedTuple

from steadytrack.system.claims import digest

# One slash is enough, since a `Path` made of a URL keeps only one.
_URL = re.compile(r"([a-z][a-z\d+.-]+):/+(.*)", re.IGNORECASE | re.DOTALL)
_HOST = re.compile(r"([\w.-]+|\[[\da-f:.]+\])(:\d+)?", re.IGNORECASE | re.ASCII)
# Such as `gate`, `stream1` or `101`. Keys are longer, or mix letters and digits.
_PLAIN_WORD = re.compile(r"[a-z_-]{0,12}\d{0,4}", re.IGNORECASE | re.ASCII)
_PASSWORD_FIELD = re.compile(r"(pass[a-z]*|pwd)=.*?(?=[&;/?]|_[a-z]+=|$)", re.IGNORECASE)


class Address(NamedTuple):
    """A URL's name for files, its label for messages, and a digest that tells it from others."""

    name: str
    label: str
    identity: str


def is_url(text: str) -> bool:
    return _URL.fullmatch(text) is not None


def describe_url(url: str) -> Address:
    """Only the scheme, the host and a plain word at the end of the path are ever shown."""
    match = _URL.fullmatch(url)
    assert match
    scheme, rest = match[1].lower(), match[2]
    authority = re.split(r"[/?#]", rest, maxsplit=1)[0]
    resource = rest.removeprefix(authority)
    account, _, host = authority.rpartition("@")
    # Passwords stay out of the digest, so that they cannot be guessed from it and may be changed.
    user = account.partition(":")[0]
    identity = digest([scheme, user, host, _PASSWORD_FIELD.sub("", resource)])
    if "@" in resource or not _HOST.fullmatch(host):
        # A password with a slash or a hash in it makes any part look like the host.
        return Address(f"stream-{identity[:8]}", f"{scheme}://...", identity)

    path = re.split(r"[?#]", resource, maxsplit=1)[0]
    word = path.rstrip("/").rpartition("/")[2].partition(".")[0]
    if not (re.fullmatch(r"[\w./-]*", path) and _PLAIN_WORD.fullmatch(word)):
        word = ""
    stem = word or re.sub(r"\W+", "-", host).strip("-")
    return Address(f"{stem}-{identity[:8]}", f"{scheme}://{host}/.../{word}".rstrip("/"), identity)
