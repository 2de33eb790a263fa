"""Serves pages on loopback, with a keyword search that answers in SearXNG's format."""

import html
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote_plus, urlsplit

import tantivy

from nightdesk.sources.formats import read_file
from nightdesk_memory.text import words


class LocalWeb:
    def __init__(self) -> None:
        self.pages: dict[str, str] = {}
        self.log: list[str] = []
        web = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                url = urlsplit(self.path)
                is_search = url.path == "/search"
                body = json.dumps(web.search(parse_qs(url.query)["q"][0])) if is_search else web.pages.get(url.path)
                web.log.append(unquote_plus(self.path))
                tag = f'"{hash(body)}"'
                is_known = self.headers.get("If-None-Match") == tag
                self.send_response(304 if is_known else 200 if body else 404)
                self.send_header("ETag", tag)
                self.send_header("Content-Type", "application/json" if is_search else "text/html")
                self.end_headers()
                self.wfile.write(("" if is_known else body or "").encode())

            def log_message(self, *args: object) -> None:
                pass

        ThreadingHTTPServer.request_queue_size = 64
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def load_corpus(self, rows: list[dict[str, str]]) -> None:
        page = "<title>{0}</title><body><h1>{0}</h1><p>{1}</p>"
        self.load({f"/{r['id']}.html": page.format(html.escape(r["title"]), html.escape(r["text"])) for r in rows})

    def search(self, query: str) -> dict[str, object]:
        searcher = self.index.searcher()
        hits = searcher.search(self.index.parse_query_lenient(" ".join(words(query)), ["text"])[0], 10).hits
        found = [searcher.doc(address) for _, address in hits]
        return {"results": [{"url": self.url + page["path"][0], "content": page["text"][0]} for page in found]}

    def load(self, pages: dict[str, str]) -> None:
        schema = tantivy.SchemaBuilder().add_text_field("path", stored=True)
        self.index = tantivy.Index(schema.add_text_field("text", stored=True, tokenizer_name="en_stem").build())
        with self.index.writer() as writer:
            for path, markup in pages.items():
                content = read_file(markup.encode(), ".html")
                writer.add_document(tantivy.Document(path=path, text=f"{content.title}\n{content.text}"))
        self.index.reload()
        self.pages = pages
