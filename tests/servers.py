"""Small servers on loopback: a scripted Ollama, a web site, and a search engine that answers as SearXNG does."""

import json
import os
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote_plus, urlsplit

import yaml


class Server:
    """Subclasses answer with (status, body) or (status, body, headers). A body may be an iterator of bytes."""

    def __init__(self, host="127.0.0.1"):
        self.log = []
        self.closing = threading.Event()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                server.log.append(unquote_plus(self.path))
                status, body, *headers = server.answer(self.path, sent, self.headers)
                body = json.dumps(body) if isinstance(body, dict) else body
                body = body.encode() if isinstance(body, str) else body
                try:
                    self.send_response(status)
                    for name, value in (headers[0] if headers else {"Content-Type": "text/html"}).items():
                        self.send_header(name, value)
                    self.end_headers()
                    for chunk in [body] if isinstance(body, bytes) else body:
                        self.wfile.write(chunk)
                except ConnectionError:
                    pass

            do_POST = do_HEAD = do_GET

            def log_message(self, *args):
                pass

        self.http = ThreadingHTTPServer((host, 0), Handler)
        self.url = f"http://{host}:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.http.shutdown()
        self.http.server_close()


class Ollama(Server):
    def __init__(self):
        super().__init__()
        self.models = ["scripted:latest"]
        self.shown = {"model_info": {"general.parameter_count": 1.7e9, "llama.context_length": 8192}}
        self.chats = []
        self.script = lambda prompt: "no script"  # returns the reply's text, or (status, body)

    def make_large(self):
        self.shown["model_info"]["general.parameter_count"] = 8e9

    def hang(self, prompt):
        self.closing.wait(120)
        return "too late"

    def answer(self, path, sent, headers):
        if path == "/api/version":
            return 200, {"version": "0.24.0"}
        if path == "/api/tags":
            return 200, {"models": [{"name": name, "model": name} for name in self.models]}
        if path == "/api/show":
            return 200, self.shown
        if path == "/api/pull":
            return 500, {"error": "pull model manifest: no such host"}
        if path.startswith("/api/blobs/"):
            return 201, ""
        request = json.loads(sent)
        if path == "/api/create":
            self.models.append(request["model"])
            return 200, {"status": "success"}
        self.chats.append(request)
        reply = self.script(request["messages"][-1]["content"])
        if isinstance(reply, tuple):
            return reply
        content = json.dumps(reply) if isinstance(reply, dict) else reply
        counts = {"prompt_eval_count": 100, "eval_count": 10}
        return 200, {"message": {"content": content}, "done": True, "done_reason": "stop", **counts}


class Site(Server):
    def __init__(self, host="127.0.0.1"):
        super().__init__(host)
        self.pages = {}  # path: markup, a whole reply, or a function of the request's headers

    def answer(self, path, sent, headers):
        page = self.pages.get(path, (404, "Not found"))
        page = page(headers) if callable(page) else page
        return page if isinstance(page, tuple) else (200, page)


class SearchEngine(Server):
    def __init__(self, site):
        super().__init__()
        self.site = site
        self.reply = None  # overrides the search
        self.unlisted = {"/robots.txt"}

    @property
    def queries(self):
        return [entry.split("q=")[1].split("&")[0] for entry in self.log]

    def listing(self, *urls):
        self.reply = 200, {"results": [{"url": url} for url in urls], "unresponsive_engines": []}

    def answer(self, path, sent, headers):
        wanted = set(re.findall(r"\w{4,}", parse_qs(urlsplit(path).query)["q"][0].lower()))
        scores = {
            name: len(wanted & set(re.findall(r"\w+", str(page).lower())))
            for name, page in self.site.pages.items()
            if name not in self.unlisted
        }
        results = [
            {"url": self.site.url + name} for name in sorted(scores, key=scores.get, reverse=True) if scores[name]
        ]
        return self.reply or (200, {"results": results, "unresponsive_engines": []})


def page(title, body):
    return f"<!doctype html><title>{title}</title><nav><a href='/'>Home</a></nav><main><h1>{title}</h1>{body}</main>"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def searx(engine, folder):
    """Debian's searx, with this engine alone."""
    port, settings = free_port(), yaml.safe_load(Path("/usr/share/doc/searx/examples/settings.yml").read_text())
    settings["server"] |= {"port": port, "bind_address": "127.0.0.1", "secret_key": "test"}
    (folder / "searx.yml").write_text(yaml.safe_dump(settings | {"engines": [engine]}))
    own = os.environ | {"SEARX_SETTINGS_PATH": str(folder / "searx.yml")}
    with subprocess.Popen(["searx-run"], env=own, cwd=folder) as process:
        try:
            for _ in range(600):
                if process.poll() is not None or is_listening(port):
                    break
                time.sleep(0.1)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()
