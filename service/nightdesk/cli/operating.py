"""The commands that set up, run and look after an install."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nightdesk.cli.options import AsJson, Within, from_standard_input
from nightdesk.cli.shortcuts import call, tell

app = typer.Typer()
bundle = typer.Typer(help="Carry nightdesk to a machine without a network.", no_args_is_help=True)


@app.command()
def setup() -> None:
    """Fetch the encoders, Ollama if there is none, and the chat model."""
    from nightdesk.cli.terminal import progress
    from nightdesk.models.provision import ensure_encoders, ensure_model
    from nightdesk.models.server import running_ollama
    from nightdesk.settings import load_settings

    settings = load_settings()
    ensure_encoders(settings.cache, True, progress, settings.embedder)
    model = "none (quotes only)"
    if not settings.quotes_only:
        with running_ollama(settings, True) as servers:
            model = ensure_model(servers, settings, True, progress)
    progress.print(f"Set up. The chat model is {model}.")


@app.command()
def serve(
    host: str = "127.0.0.1",
    port: int = 8765,
    first_question: Annotated[str | None, typer.Option("--ask", help="Answer this once the service is up.")] = None,
    within: Within = None,
) -> None:
    """Run the API, the pages, the scheduler and a worker."""
    from nightdesk.cli.serve import serve

    serve(host, port, first_question, within or [])


@app.command()
def worker(
    host: str = "127.0.0.1", port: Annotated[int, typer.Option(help="For its /healthz and /metrics.")] = 0
) -> None:
    """Take a share of the runs in a PostgreSQL database."""
    from nightdesk.cli.serve import work

    work(host, port)


@app.command()
def mcp() -> None:
    """Serve MCP on standard input and output."""
    from nightdesk.cli.client import connect
    from nightdesk.mcp_tools import create_server
    from nightdesk.network import async_client

    with connect(lets_others_in=True) as service:
        http = service.http
        create_server(lambda _: async_client(base_url=http.base_url, headers=http.headers, timeout=http.timeout)).run()


@app.command()
def status(as_json: AsJson = False) -> None:
    """Say whether the service is ready. If not, the exit code is 1."""
    state = call("GET", "/status")
    tell(state, "\n".join(f"{name}: {value}" for name, value in state.items() if value not in (None, [])), as_json)
    raise typer.Exit(not state["ready"])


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


@app.command()
def backup(file: Annotated[Path, typer.Argument(dir_okay=False)]) -> None:
    """Write all stored data to one file, also while the service runs."""
    from nightdesk.settings import load_settings
    from nightdesk.storage import back_up

    back_up(load_settings(), file)
    typer.echo(f"Saved {file}. It holds your documents' text and your credentials, unencrypted.", err=True)


@app.command()
def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Fill an empty home folder or database from a backup."""
    from nightdesk import storage
    from nightdesk.cli.hosting import owning_the_home

    with owning_the_home() as settings:
        storage.restore(settings, file, settings.storage_url)
    typer.echo(f"Restored {file}. The indexes are rebuilt at the next start.", err=True)


@app.command()
def move(
    url: Annotated[str, typer.Argument(help="Of an empty PostgreSQL database.", callback=from_standard_input)],
) -> None:
    """Move this home's data from SQLite to PostgreSQL."""
    from nightdesk import storage
    from nightdesk.cli.hosting import owning_the_home

    with owning_the_home() as settings:
        old = storage.move(settings, url.strip())
    typer.echo(f"Moved; settings.env now names the new database. Delete {old} once all is well.", err=True)


@app.command()
def api(
    method: str,
    path: Annotated[str, typer.Argument(help="Such as /v1/outbox.")],
    body: Annotated[str, typer.Argument(help="JSON.", callback=from_standard_input)] = "",
) -> None:
    """Make any call of the REST API, and print its reply."""
    options: dict[str, Any] = {"content": body, "headers": {"Content-Type": "application/json"}} if body else {}
    typer.echo(call(method.upper(), path.removeprefix("/v1"), raw=True, **options), nl=False)


@bundle.command()
def create(
    file: Annotated[Path, typer.Argument(dir_okay=False)],
    images: Annotated[bool, typer.Option(help="The Compose images too, if Docker answers.")] = True,
) -> None:
    """Write one archive that installs itself with `python3 FILE install DIR`."""
    from nightdesk.bundle.create import create_bundle
    from nightdesk.cli.terminal import progress
    from nightdesk.settings import load_settings

    print(f"{create_bundle(load_settings(), file, images, progress)}  {file}")
