"""nginx with the shipped files, in front of two replicas on loopback."""

import re
from contextlib import contextmanager
from pathlib import Path

from tests.forks import client_of
from tests.servers import certify, eventually, free_port, process

FILES = Path(__file__).parents[1] / "deploy" / "nginx"


@contextmanager
def proxy(nginx, folder, replicas):
    """Its plain port and its TLS port. Only addresses and paths differ from the shipped files."""
    plain, tls = free_port(), free_port()
    certify(folder / "tls")
    text = (FILES / "replicas.conf").read_text() + (FILES / "tls.conf").read_text()
    for shipped, own in {
        r"(?m)^resolver .*| resolve(?=;)": "",
        "replica1:8000": f"127.0.0.1:{replicas[0]}",
        "replica2:8000": f"127.0.0.1:{replicas[1]}",
        "listen 8080": f"listen 127.0.0.1:{plain}",
        "listen 8443": f"listen 127.0.0.1:{tls}",
        "/etc/nginx/tuyere": str(FILES),
        "/etc/nginx/tls": str(folder / "tls"),
    }.items():
        text, found = re.subn(shipped, own, text)
        assert found
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
    # In one process, which so keeps the right to this folder when it is started by root.
    main = f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {scratch} {text} }}")
    with process([nginx, "-e", folder / "nginx.log", "-c", folder / "nginx.conf"]):
        with client_of(plain, "none") as client:
            eventually(lambda: client.get("/metrics").status_code == 404)
        yield plain, tls
