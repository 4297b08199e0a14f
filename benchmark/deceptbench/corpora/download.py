"""Downloads from a corpus's official addresses."""

import shutil
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from deceptbench.base.errors import UnavailableError
from deceptbench.base.files import write_atomic
from deceptbench.base.hashing import fingerprint
from deceptbench.base.progress import progress
from deceptbench.base.workspace import corpus_store

SECONDS_TO_CONNECT = 4
SECONDS_OF_SILENCE = 15
MAX_BYTES = 256 << 20


class Downloader:
    """Keeps what it downloads, since datasets share archives, and tries a dead host only once."""

    def __init__(self) -> None:
        self._dead_hosts: dict[str, str] = {}

    def get(self, urls: Sequence[str]) -> list[Path]:
        """The files at `urls`, in one folder of their own."""
        paths = [_folder(urls) / PurePosixPath(urlsplit(url).path).name for url in urls]
        for url, path in zip(urls, paths, strict=True):
            if not path.is_file():
                write_atomic(path, self._download(url, path.name))
        return paths

    def discard(self, urls: Sequence[str]) -> None:
        shutil.rmtree(_folder(urls), ignore_errors=True)

    def _download(self, url: str, name: str) -> bytes:
        import requests

        host = urlsplit(url).netloc
        if host not in self._dead_hosts:
            try:
                return _stream(url, name)
            except requests.HTTPError as error:
                raise UnavailableError(f"{url} answered {error.response.status_code}.") from None
            except requests.Timeout:
                self._dead_hosts[host] = f"{host} did not answer in time."
            except requests.RequestException as error:
                self._dead_hosts[host] = (
                    f"The download from {host} failed ({type(error).__name__})."
                )
        raise UnavailableError(self._dead_hosts[host])


def _folder(urls: Sequence[str]) -> Path:
    return corpus_store() / "downloads" / fingerprint(*urls)


def _stream(url: str, name: str) -> bytes:
    import requests

    content = bytearray()
    with requests.get(url, stream=True, timeout=(SECONDS_TO_CONNECT, SECONDS_OF_SILENCE)) as answer:
        answer.raise_for_status()
        stated = answer.headers.get("Content-Length", "")
        # The stated length of a compressed answer is not that of the file.
        size = (
            int(stated) if stated.isdigit() and "Content-Encoding" not in answer.headers else None
        )
        _check_size(url, size or 0)
        with progress(f"Downloading {name}", size, in_bytes=True) as advance:
            for chunk in answer.iter_content(1 << 16):
                content += chunk
                advance(len(chunk))
                _check_size(url, len(content))
    return bytes(content)


def _check_size(url: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UnavailableError(f"{url} is over the limit of {MAX_BYTES >> 20} MiB.")
