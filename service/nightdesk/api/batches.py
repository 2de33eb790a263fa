"""Many runs at once."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, Request, Response
from starlette.concurrency import run_in_threadpool

from nightdesk.api.common import Listing, TheCaller, TheDesk, Wait, wait_until
from nightdesk.desk import Desk
from nightdesk.overnight.batch_file import read_batch
from nightdesk.overnight.batches import Batch
from nightdesk.spreadsheet import MEDIA_TYPES, write_table

router = APIRouter(prefix="/batches", tags=["batches"])
_RUNS = {"type": "array", "items": {"$ref": "#/components/schemas/RunRequest"}}
_BODY: dict[str, object] = {
    "application/json": {
        "schema": {"type": "object", "properties": {"runs": _RUNS}},
        "example": {"runs": [{"input": "How long is the warranty?"}]},
    }
}
_BODY |= {"text/plain": {"schema": {"type": "string", "description": "CSV or JSON Lines."}}}


def _batch(desk: TheDesk, caller: TheCaller, batch_id: str) -> str:
    return desk.batches.find(caller, batch_id)


TheBatch = Annotated[str, Depends(_batch)]


@router.post("", openapi_extra={"requestBody": {"required": True, "content": _BODY}})
async def start_batch(
    desk: TheDesk,
    caller: TheCaller,
    request: Request,
    wait: Wait = 0,
    idempotency_key: Annotated[str | None, Header(max_length=255)] = None,
) -> Batch:
    requests = await run_in_threadpool(read_batch, await request.body())
    return await _when_over(desk, await run_in_threadpool(desk.batches.add, caller, requests, idempotency_key), wait)


@router.get("")
def list_batches(desk: TheDesk, caller: TheCaller) -> Listing[Batch]:
    """The latest 50."""
    return Listing(items=list(map(desk.batches.get, desk.batches.ids(caller))))


@router.get("/{batch_id}")
async def get_batch(desk: TheDesk, batch: TheBatch, wait: Wait = 0) -> Batch:
    return await _when_over(desk, batch, wait)


@router.post("/{batch_id}/cancel")
def cancel_batch(desk: TheDesk, batch: TheBatch) -> Batch:
    desk.batches.cancel(batch)
    return desk.batches.get(batch)


@router.post("/{batch_id}/retry")
async def retry_batch(desk: TheDesk, batch: TheBatch, wait: Wait = 0) -> Batch:
    """Runs those again that failed."""
    await run_in_threadpool(desk.batches.retry, batch)
    return await _when_over(desk, batch, wait)


@router.get(
    "/{batch_id}/export", response_class=Response, responses={200: {"content": {k: {} for k in MEDIA_TYPES.values()}}}
)
def export_batch(desk: TheDesk, batch: TheBatch, format: Literal["csv", "xlsx"] = "csv") -> Response:
    table = write_table(desk.batches.table(batch), format)
    headers = {"Content-Disposition": f'attachment; filename="batch-{batch}.{format}"'}
    return Response(table, media_type=MEDIA_TYPES[format], headers=headers)


async def _when_over(desk: Desk, batch: str, seconds: float) -> Batch:
    desk.workflows.wake()
    await wait_until(lambda: desk.batches.is_over(batch), seconds)
    return await run_in_threadpool(desk.batches.get, batch)
