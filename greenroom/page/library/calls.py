"""What the library's routes share: whose studio it is, limits on the body, errors as text, and progress."""

import asyncio
import inspect
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from graph.studio import Studio
from greenroom.page.host import Host
from settings.errors import GreenroomError
from settings.files import MAX_FILE_BYTES, UNSAVED, validate

Json = dict[str, Any]
Tell = Callable[[Json], None]


class Stale(GreenroomError):
    """A form was filled in from a file that has changed since."""


@dataclass(frozen=True)
class Call:
    host: Host
    request: Request
    studio: Studio

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    async def chunks(self, limit: int) -> AsyncIterator[bytes]:
        """The body. One that is too large is refused by its header, or else as soon as it shows."""
        limit, size = min(limit, self.host.max_upload), 0
        stated = int(self.request.headers.get("content-length", 0))
        async for chunk in self.request.stream():
            if max(stated, size := size + len(chunk)) > limit:
                raise GreenroomError(f"That is larger than the limit of {limit // 10**6:,} MB.")
            yield chunk

    async def body(self, limit: int) -> bytes:
        return b"".join([chunk async for chunk in self.chunks(limit)])

    async def form[Model: BaseModel](self, model: type[Model]) -> Model:
        try:
            data = json.loads(await self.body(MAX_FILE_BYTES))
        except ValueError, RecursionError:
            raise GreenroomError("The request is not valid JSON.") from None
        return validate(model, data, Path(UNSAVED))

    async def make_room(self, size: int) -> None:
        await asyncio.to_thread(self.host.allow_upload, self.request, size)

    def with_progress(self, work: Callable[[Tell], Awaitable[Json]]) -> Response:
        """Rows of JSON: what `work` tells, from any thread, then its result. Hanging up cancels it."""
        loop, rows = asyncio.get_running_loop(), asyncio.Queue[Json | None]()

        def tell(row: Json) -> None:
            loop.call_soon_threadsafe(rows.put_nowait, {"progress": row})

        async def stream() -> AsyncIterator[str]:
            task = asyncio.ensure_future(work(tell))
            task.add_done_callback(lambda _: rows.put_nowait(None))
            try:
                while row := await rows.get():
                    yield json.dumps(row) + "\n"
                yield json.dumps(task.result()) + "\n"
            except GreenroomError as error:
                yield json.dumps({"error": self.studio.discreet(str(error))}) + "\n"
            finally:
                task.cancel()

        return StreamingResponse(stream(), media_type="application/x-ndjson")


async def answer(host: Host, handler: Callable[[Call], Any], request: Request) -> Response:
    """Runs a handler, which returns JSON data or a response. A plain function gets a thread."""
    studio = None
    try:
        call = Call(host, request, studio := host.studio(request))
        waits = inspect.iscoroutinefunction(handler)
        result = await (handler(call) if waits else asyncio.to_thread(handler, call))
    except GreenroomError as error:
        message = studio.discreet(str(error)) if studio else str(error)
        result = JSONResponse({"error": message}, 409 if isinstance(error, Stale) else 400)
    except ClientDisconnect:
        result = Response(status_code=400)
    response = result if isinstance(result, Response) else JSONResponse(result)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
