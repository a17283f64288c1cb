"""Downloads weights once."""

import hashlib
import re
import shutil
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import urlopen

from steadytrack.errors import InputError
from steadytrack.system.files import cache_entry, replacing


def fetch(url: str) -> Path:
    """The cached copy of `url`.

    Model zoos end a file's name with the start of its SHA-256; where there is one, it is checked.
    """
    name = Path(urlparse(url).path).name
    path = cache_entry("weights", url) / name
    if path.is_file():
        return path
    advice = "download it yourself and pass the file as the checkpoint"
    with replacing(path) as scratch:
        try:
            with urlopen(url, timeout=30) as response, scratch.open("wb") as file:
                shutil.copyfileobj(response, file)
        except (OSError, HTTPException) as error:
            raise InputError(f"cannot download {url} ({error}); {advice}") from None
        stated = re.search(r"-([0-9a-f]{8,})\.pth$", name)
        if stated and not hashlib.sha256(scratch.read_bytes()).hexdigest().startswith(stated[1]):
            raise InputError(f"{url} arrived with the wrong hash; {advice}")
    return path
