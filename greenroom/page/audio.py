"""Serves a tab's own speech. No route takes text: it says only what that tab's screen has cued."""

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from greenroom.page.screen import Screen
from greenroom.page.tabs import Tabs
from settings.errors import GreenroomError


def audio_routes(tabs: Tabs) -> list[Route]:
    def screen(request: Request) -> Screen | None:
        return tabs.find(request, request.path_params["screen"])

    async def speech(request: Request) -> Response:
        try:
            own = screen(request)
            clip = await own.reader.clip(request.path_params["cue"]) if own else None
        except GreenroomError as error:
            return PlainTextResponse(str(error), 502)
        return Response(clip.wav(), media_type="audio/wav") if clip else Response(status_code=404)

    async def recording(request: Request) -> Response:
        if (own := screen(request)) and own.recording:
            return FileResponse(own.recording.name, media_type="audio/wav")
        return PlainTextResponse("That recording has gone; make it again.", 404)

    return [
        Route("/files/speech/{screen}/{cue:int}", speech),
        Route("/files/recording/{screen}", recording),
    ]
