"""The command line. Commands import what they need when they run, so that --help is quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from nightdesk.cli import library, memory, overnight, skills
from nightdesk.cli.options import AsJson, Collections, Depth, Files, Out, UseMemory, UseWeb, Within
from nightdesk.cli.shortcuts import run
from nightdesk.errors import NightdeskError

app = typer.Typer(
    help="Answers and reports from your documents and the web, with every sentence tied to a stored quote.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.add_typer(library.app, name="library")
app.add_typer(memory.app, name="memory")
app.add_typer(skills.app, name="skill")
app.add_typer(overnight.schedule, name="schedule")
app.add_typer(overnight.batch, name="batch")
for command in (
    library.follow,
    memory.feedback,
    skills.approvals,
    skills.approve,
    skills.credential,
    overnight.digest,
    overnight.destination,
):
    app.command()(command)


@app.command()
def setup() -> None:
    """Fetch the encoders, Ollama if there is none, and the chat model."""
    from nightdesk.cli.terminal import progress
    from nightdesk.models.provision import ModelStore, ensure_encoders
    from nightdesk.models.server import running_ollama
    from nightdesk.settings import load_settings

    settings = load_settings()
    ensure_encoders(settings.cache, True, progress, settings.embedder)
    model = "none (quotes only)"
    if not settings.quotes_only:
        with running_ollama(settings, True) as url:
            model = ModelStore(url, settings, progress).ensure(True)
    progress.print(f"Set up. The chat model is {model}.")


@app.command()
def serve(
    host: str = "127.0.0.1",
    port: int = 8765,
    first_question: Annotated[str | None, typer.Option("--ask", help="Answer this once the service is up.")] = None,
    within: Within = None,
) -> None:
    """Run the service until it is stopped."""
    from nightdesk.cli.serve import serve

    serve(host, port, first_question, within or [])


@app.command()
def ask(
    question: str,
    within: Within = None,
    collection: Collections = None,
    web: UseWeb = None,
    use_memory: UseMemory = True,
    follows: Annotated[str | None, typer.Option(help="The id of an earlier run, or `last`.")] = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, with citations."""
    run(
        {
            "kind": "ask",
            "input": question,
            "collections": collection,
            "web": web,
            "memory": use_memory,
            "follows": follows,
        },
        within,
        out,
        as_json,
    )


@app.command()
def report(
    brief: str,
    within: Within = None,
    collection: Collections = None,
    web: UseWeb = None,
    use_memory: UseMemory = True,
    depth: Depth = "standard",
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Research a subject, write a cited report, and check it against your own files."""
    run(
        {"kind": "report", "input": brief, "collections": collection, "web": web, "memory": use_memory, "depth": depth},
        within,
        out,
        as_json,
    )


@app.command()
def task(
    text: str,
    within: Within = None,
    collection: Collections = None,
    web: UseWeb = None,
    use_memory: UseMemory = True,
    files: Files = None,
    as_json: AsJson = False,
) -> None:
    """Do a job that takes several steps, such as looking figures up and computing with them."""
    run(
        {"kind": "task", "input": text, "collections": collection, "web": web, "memory": use_memory},
        within,
        None,
        as_json,
        files,
    )


@app.command()
def check(
    document: Annotated[str, typer.Argument(help="A file, or the name or id of a document in the library.")],
    within: Within = None,
    collection: Collections = None,
    depth: Depth = "standard",
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Check one document against the rest of the library, without the web."""
    run({"kind": "check", "input": document, "collections": collection, "depth": depth}, within, out, as_json)


@app.command()
def export(which: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or `last`.")], file: Path) -> None:
    """Save a run as .md, .html, .pdf or .docx."""
    from nightdesk.cli.client import connect
    from nightdesk.cli.research import save

    with connect() as service:
        save(service, which, file)


@app.command()
def add(paths: Annotated[list[Path], typer.Argument(exists=True)], collection: str = "default") -> None:
    """Add files or folders to the library."""
    from nightdesk.cli.client import connect
    from nightdesk.cli.upload import upload

    with connect() as service:
        failures = upload(service, paths, collection)
    raise typer.Exit(1 if failures else 0)


@app.command()
def doctor() -> None:
    """Check each dependency, and say how to mend what is wrong."""
    from nightdesk.cli.doctor import examine

    raise typer.Exit(0 if examine() else 1)


@app.command("eval")
def evaluate(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Documents and questions.jsonl.")],
    model: Annotated[str | None, typer.Option(help="Default: NIGHTDESK_MODEL.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Ask only the first questions.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on your own documents and questions."""
    from nightdesk.cli.evaluate import evaluate

    evaluate(folder, model, limit, as_json)


def main() -> None:
    try:
        app()
    except NightdeskError as error:
        from nightdesk.cli.terminal import progress

        progress.print(f"Error: {error}", style="red")
        sys.exit(1)
