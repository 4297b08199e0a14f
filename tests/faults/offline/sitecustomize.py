"""On PYTHONPATH, it makes every Python process note and refuse each attempt to reach a host."""

import os
import sys
from pathlib import Path

_REACHING = {
    *("socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo"),
    *("socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"),
}


def _refuse(event, arguments):
    if event in _REACHING:
        with Path(os.environ["REFUSED_CONNECTIONS"]).open("a") as log:
            log.write(f"{event} {arguments}\n")
        raise ConnectionRefusedError("refused before anything was sent")


sys.addaudithook(_refuse)
