"""The library: adding, listing, reading, deleting and searching documents."""

from itertools import chain, repeat
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from starlette.concurrency import run_in_threadpool

from nightdesk.access.callers import Caller
from nightdesk.api.common import Limit, Listing, TheCaller, TheDesk, Wait, wait_until
from nightdesk.api.follows import when_read
from nightdesk.api.problems import as_a_bad_request
from nightdesk.desk import Desk
from nightdesk.errors import Forbidden, InvalidInput, NotFound
from nightdesk.library.intake import File
from nightdesk.runs.records import Input
from nightdesk.sources.formats import READERS, TEXT_READERS, suffix_of
from nightdesk_memory.library import UNINDEXED, Document

router = APIRouter(tags=["library"])
MOST_FILES = 10_000
LONGEST_NAME = 1000
Version = Annotated[int | None, Query(ge=1, le=2**30)]


class TextDocument(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "terms.md", "text": "The warranty lasts 10 years."}]}
    )

    name: str = Field(description="Its ending picks the format; any other is plain text.")
    title: str | None = None
    text: str

    def file(self) -> File:
        suffix = suffix_of(self.name)
        is_known = READERS.get(suffix) in TEXT_READERS
        return File(self.name, self.text.encode(), suffix if is_known else ".txt", self.title or "")


class StoredDocument(BaseModel):
    id: str
    name: str
    status: Literal["ready", "failed"]
    error: str | None
    skipped: list[str] = Field(description="Its pages or attachments that could not be read, each with the cause.")
    version: int
    sha256: str | None
    origin: str | None = Field(description="What the sender gave in the form field `origins`, one for each file.")

    @classmethod
    def of(cls, document: Document) -> StoredDocument:
        status = "failed" if document.error else "ready"
        return cls.model_validate(
            vars(document) | {"status": status, "sha256": document.digest, "skipped": document.skipped or []}
        )


class Collection(BaseModel):
    name: str
    documents: int
    indexing: int = Field(description="Passages that still wait for their vectors.")


class Found(BaseModel):
    source: str
    title: str
    locator: str
    text: str
    score: float
    document: str
    version: int
    start: int


_TEXT_DOCUMENTS = TypeAdapter[list[TextDocument]](
    Annotated[list[TextDocument], Field(max_length=MOST_FILES, fail_fast=True)]
)
_FILES = {"type": "object", "properties": {"files": {"type": "array", "items": {"type": "string", "format": "binary"}}}}
_UPLOAD = {
    "multipart/form-data": {"schema": _FILES},
    "application/json": {"schema": {"type": "array", "items": TextDocument.model_json_schema()}},
}


@router.post("/collections/{name}/documents", openapi_extra={"requestBody": {"required": True, "content": _UPLOAD}})
async def add_documents(
    desk: TheDesk, caller: TheCaller, name: str, request: Request, wait: Wait = 0
) -> Listing[StoredDocument]:
    """The same name replaces. Documents are found by keyword at once; `wait` also waits for their vectors."""
    if not caller.may_read(name):
        raise Forbidden(f"This key is limited to the collections: {', '.join(caller.collections or []) or 'none'}.")
    if request.headers.get("content-type", "").startswith("multipart/"):
        async with request.form(max_files=MOST_FILES, max_fields=MOST_FILES) as form:
            uploads = [upload for upload in form.getlist("files") if not isinstance(upload, str)]
            if not uploads:
                raise InvalidInput("Send one or more files in the form field 'files'.")
            names = _checked([upload.filename or "" for upload in uploads])
            origins = chain(map(str, form.getlist("origins")), repeat(None))
            files = (
                File(n, f.file.read(), suffix_of(n), "", o) for n, f, o in zip(names, uploads, origins, strict=False)
            )
            stored = await run_in_threadpool(desk.intake.add, name, files)
    else:
        with as_a_bad_request():
            texts = await run_in_threadpool(_TEXT_DOCUMENTS.validate_json, await request.body())
        _checked([text.name for text in texts])
        stored = await run_in_threadpool(desk.intake.add, name, (text.file() for text in texts))
    await wait_until(lambda: name not in desk.tools.embedding.backlogs(), wait)
    return Listing(items=[StoredDocument.of(document) for document in stored])


def _checked(names: list[str]) -> list[str]:
    if not all(name.strip() and len(name) <= LONGEST_NAME and "\0" not in name for name in names):
        raise InvalidInput(f"Every document needs a name of at most {LONGEST_NAME} characters.")
    if len(set(names)) < len(names):
        raise InvalidInput("Two documents in this request have the same name, so one would replace the other.")
    return names


@router.get("/collections")
def list_collections(desk: TheDesk, caller: TheCaller) -> Listing[Collection]:
    waiting, sizes = desk.tools.embedding.backlogs(), desk.library.collections()
    return Listing(
        items=[
            Collection(name=name, documents=sizes[name], indexing=waiting.get(name, 0))
            for name in sizes
            if caller.may_read(name)
        ]
    )


@router.get("/collections/{name}/documents")
def list_documents(
    desk: TheDesk,
    caller: TheCaller,
    name: str,
    cursor: str = "",
    limit: Limit = 200,
    status: Literal["failed"] | None = None,
) -> Listing[StoredDocument]:
    desk.opener.scope(caller, [name])
    found = desk.library.documents(name, cursor, limit + 1, failed=bool(status))
    more = found[limit - 1].name if len(found) > limit else None
    return Listing(items=[StoredDocument.of(document) for document in found[:limit]], next=more)


@router.get("/documents/{document_id}/text", response_class=PlainTextResponse)
def get_text(desk: TheDesk, caller: TheCaller, document_id: str, version: Version = None) -> PlainTextResponse:
    """The extracted text. A citation's `start` and `end` count its characters."""
    return PlainTextResponse(text_of(desk, caller, document_id, version))


def text_of(desk: Desk, caller: Caller, document_id: str, version: int | None) -> str:
    text = desk.library.text(desk.document(caller, document_id).id, version)
    if text is None:
        raise NotFound(f"There is no text for document {document_id}" + (f", version {version}." if version else "."))
    return text


@router.delete("/documents/{document_id}", status_code=204)
def delete_document(desk: TheDesk, caller: TheCaller, document_id: str) -> None:
    """Erases every version, and what runs quoted from it."""
    caller.require("admin" if desk.document(caller, document_id).collection in UNINDEXED else "member")
    desk.intake.delete([document_id])


@router.post("/documents/{document_id}/retry")
async def retry_document(desk: TheDesk, caller: TheCaller, document_id: str, wait: Wait = 0) -> StoredDocument:
    """Reads it again, if it failed or was not read in full. `wait` is for one from a followed folder or site."""
    document = await run_in_threadpool(desk.document, caller, document_id)
    if follow := await run_in_threadpool(desk.follower.retry, document):
        await when_read(desk, follow.id, wait)
        return StoredDocument.of(await run_in_threadpool(desk.document, caller, document_id))
    return StoredDocument.of(await run_in_threadpool(desk.intake.retry, document))


@router.get("/search")
def search(
    desk: TheDesk,
    caller: TheCaller,
    q: Annotated[Input, Query()],
    k: Annotated[int, Query(ge=1, le=100)] = 10,
    collections: Annotated[list[str] | None, Query(description="Repeated, or separated by commas.")] = None,
) -> Listing[Found]:
    """Passages, found as a run would find them."""
    names = [name.strip() for value in collections or [] for name in value.split(",") if name.strip()]
    hits = desk.search(caller, q, k, names or None)
    return Listing(items=[Found(**vars(hit.passage), score=round(hit.score, 3)) for hit in hits])
