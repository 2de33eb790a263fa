"""The pages. They only read; their forms go to the REST API, as the signed-in key."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from nightdesk.ui import admin, overnight, rendering, research, signin, workshop


def add_pages(app: FastAPI) -> None:
    for module in (signin, research, overnight, workshop, admin):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")), name="static")
    app.state.error_page = rendering.error_page
