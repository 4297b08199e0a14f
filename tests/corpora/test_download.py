"""Downloads, from a server on loopback, of a card that the test writes."""

import io
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from deceptbench.base.hashing import digest
from deceptbench.corpora import download


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.asked.append(self.path)
            self.send_response(200 if httpd.content else 404)
            self.send_header("Content-Length", str(httpd.stated or len(httpd.content)))
            self.end_headers()
            self.wfile.write(httpd.content)

        def log_message(self, *arguments):
            pass

    monkeypatch.delenv("DECEPTBENCH_MIRROR")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.asked, httpd.content, httpd.stated = [], essays(), None
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def essays(word="essay"):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in ("tea.True", "tea.False", "jam.True", "jam.False"):
            lines = (f"{name}_{n}\t Made-up {word} {name} {n}\n" for n in range(10))
            archive.writestr(f"corpus/Elvish/{name}", "".join(lines))
    return content.getvalue()


def card(topic, port, extra=""):
    folder = Path("datasets", topic)
    folder.mkdir(parents=True)
    (folder / "card.toml").write_text(
        f"""
        format = 1
        name = "{topic}"
        title = "Essays"
        description = "Made up."
        language = "xx"
        elicitation = "None."
        suites = ["mine"]
        counts = {{ truthful = 10, deceptive = 10 }}
        protocol.group = "author"
        reader.layout = "cross-cultural"
        reader.options = {{ locale = "Elvish", topic = "{topic}" }}
        reader.checked = false
        [source]
        terms = ""
        citation = ""
        downloads = ["http://127.0.0.1:{port}/corpus.zip"]
        {extra}
        """
    )


def test_an_archive_is_downloaded_once_with_progress_for_all_its_datasets(cli, server):
    card("tea", server.server_port, f'sha256 = "{digest(server.content, 64)}"')
    card("jam", server.server_port)
    done = cli("datasets", "fetch", "mine", "--json")
    assert [(d["name"], d["texts_here"]) for d in done.json["datasets"]] == [
        ("jam", True),
        ("tea", True),
    ]
    assert "Downloading corpus.zip" in done.err
    assert cli("datasets", "fetch", "tea").status == 0
    assert server.asked == ["/corpus.zip"]


def test_changed_content_is_refused_and_not_kept(cli, server, monkeypatch, tmp_path):
    card("tea", server.server_port)
    assert cli("datasets", "fetch", "tea").status == 0
    monkeypatch.setenv("DECEPTBENCH_CACHE", str(tmp_path))
    server.content = essays("changed")
    assert "changed or do not belong: 20" in cli("datasets", "fetch", "tea").err
    server.content = essays()
    assert cli("datasets", "fetch", "tea").status == 0


@pytest.mark.parametrize(
    ("content", "stated", "message"),
    [
        (b"", None, "answered 404"),
        (essays()[:100], 5_000, "failed"),
        (b"x", 1 << 40, "over the limit of 256 MiB"),
        (essays(), None, "has the SHA-256"),
    ],
    ids=["absent", "cut", "huge", "checksum"],
)
def test_a_bad_answer_is_named(cli, server, content, stated, message):
    card("tea", server.server_port, f'sha256 = "{"0" * 64}"')
    server.content, server.stated = content, stated
    done = cli("datasets", "fetch", "tea")
    assert done.status == 2
    assert message in done.err
    assert "deceptbench datasets import tea PATH" in done.err


def test_a_silent_host_is_tried_once_and_the_run_goes_on(cli, server, monkeypatch):
    monkeypatch.setattr(download, "SECONDS_OF_SILENCE", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for topic in ("tea", "jam"):
            card(topic, silent.getsockname()[1])
        report = cli("run", "-d", "mine", "-d", "sample", "-s", "majority", "--json").json
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert [result["dataset"] for result in report["results"]] == ["sample"]
    assert "did not answer in time" in report["unavailable"]["tea"]


def test_with_a_mirror_nothing_is_downloaded(cli, server, monkeypatch, tmp_path):
    card("tea", server.server_port, 'mirror = "corpus.zip"')
    monkeypatch.setenv("DECEPTBENCH_MIRROR", str(tmp_path))
    assert "DECEPTBENCH_MIRROR has no corpus.zip" in cli("datasets", "fetch", "tea").err
    (tmp_path / "corpus.zip").write_bytes(essays())
    assert cli("datasets", "fetch", "tea").status == 0
    assert server.asked == []
