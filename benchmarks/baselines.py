"""What nightdesk is measured against, on the same Ollama and model."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from nightdesk.cli.scoring import Case, Mark
from nightdesk.network import client
from nightdesk_memory.encoders.scorers import Embedder

PEER = "smolagents==1.26.0"
PEER_SECONDS = 120
BRIEFLY = "Reply with the answer only, in as few words as possible."


class Baselines:
    def __init__(self, ollama_url: str, model: str) -> None:
        self.url, self.model = ollama_url, model

    def chat(self, prompt: str) -> tuple[str, int]:
        body = {"model": self.model, "messages": [{"role": "user", "content": prompt}], "stream": False}
        body["options"] = {"num_ctx": 4096, "num_predict": 32, "temperature": 0}
        with client(timeout=600) as http:
            reply = http.post(f"{self.url}/api/chat", json=body).raise_for_status().json()
        return reply["message"]["content"].strip(), reply.get("prompt_eval_count", 0) + reply.get("eval_count", 0)

    def plain_rag(self, cases: list[Case], rows: list[dict[str, str]], embedder: Embedder) -> list[Mark]:
        """The five nearest paragraphs go into the chat model. Indexing and loading the model are not timed."""
        texts = [f"{row['title']}: {row['text']}" for row in rows]
        vectors = embedder.embed(texts)
        self.chat("Hello")
        marks = []
        for case in cases:
            started = time.perf_counter()
            nearest = np.argsort(-vectors @ embedder.embed([case.question])[0])[:5]
            context = "\n\n".join(texts[place] for place in nearest)
            answer, tokens = self.chat(f"Context:\n{context}\n\nQuestion: {case.question}\n{BRIEFLY}")
            recall = len({rows[place]["id"] for place in nearest} & set(case.support)) / len(case.support)
            marks.append(Mark(case, answer, time.perf_counter() - started, tokens, recall))
        return marks

    def table_as_text(self, case: Case, table: Path) -> Mark:
        started = time.perf_counter()
        answer, tokens = self.chat(f"Table:\n{table.read_text()}\n\nQuestion: {case.question}\n{BRIEFLY}")
        return Mark(case, answer, time.perf_counter() - started, tokens)

    def peer(self, cases: list[Case], search_url: str, scratch: Path, *files: Path) -> list[Mark]:
        """smolagents' CodeAgent, in an environment of its own. A run that passes the cap counts as declined."""
        python = scratch / "peer" / "bin" / "python"
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEER], check=True)
        marks = []
        for case in cases:
            command = [
                python,
                Path(__file__).with_name("peer.py"),
                self.url,
                self.model,
                search_url,
                case.question,
                *files,
            ]
            started = time.perf_counter()
            try:
                printed = subprocess.run(command, stdout=subprocess.PIPE, timeout=PEER_SECONDS, check=True).stdout
            except subprocess.TimeoutExpired as timeout:
                printed = timeout.stdout or b""
            lines = [json.loads(line[5:]) for line in printed.splitlines() if line.startswith(b"PEER ")]
            answer = next((line["answer"] for line in lines if "answer" in line), None)
            marks.append(
                Mark(case, answer, time.perf_counter() - started, sum(line.get("tokens", 0) for line in lines))
            )
            print(f"smolagents, {marks[-1].seconds:.0f} s: {case.question} {str(answer)[:80]!r}", flush=True)
        return marks
