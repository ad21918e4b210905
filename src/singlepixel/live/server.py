"""The page's server. It listens on loopback, and answers only its own page."""

import asyncio
import json
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.resources import files

from singlepixel.errors import InputError
from singlepixel.live.session import Session

try:
    from aiohttp import web
except ImportError as error:
    raise InputError(
        'The live page needs the extra `live`. In your clone, run: pip install ".[live]"'
    ) from error

USUAL_PORT = 8765
_HOST = "127.0.0.1"
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "connect-src 'self'; img-src data:; frame-ancestors 'none'"
)


def serve(
    session: Session, *, port: int | None = None, ready: Callable[[str], None] = print
) -> None:
    """Run a session with its page, until Ctrl-C or the end of its duration, and close it.

    When the input ends, the page is served for as long as someone is looking at it.

    Parameters
    ----------
    session : Session
    port : int, optional
        0 takes any free one. By default it is 8765 if that is free.
    ready : callable
        Is given the page's address.
    """
    try:
        with _listen(port) as listener, suppress(KeyboardInterrupt):
            asyncio.run(_Page(session).run(listener, ready))
    finally:
        session.close()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_HOST, USUAL_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(0)
        raise InputError(f"Could not listen on port {port}: {error}. Choose another.") from error


@web.middleware
async def _own_page_only(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    """Any site that the user visits can reach loopback, by address or by a name of its own."""
    host = request.headers.get("Host", "")
    name, _, port = host.partition(":")  # any port, since a tunnel has its own
    is_local = name in (_HOST, "localhost") and (port or "80").isdecimal()
    if not is_local or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise web.HTTPForbidden(text="This page answers only to itself, on this computer.")
    try:
        return await handler(request)
    except InputError as error:
        raise web.HTTPBadRequest(text=str(error)) from error


class _Page:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._viewers: set[web.WebSocketResponse] = set()

    async def run(self, listener: socket.socket, ready: Callable[[str], None]) -> None:
        app = web.Application(middlewares=[_own_page_only], client_max_size=1024)
        app.router.add_get("/", self._index)
        app.router.add_get("/updates", self._updates)
        app.router.add_post("/method", self._method)
        app.router.add_post("/snapshot", self._snapshot)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await runner.setup()
        session = self._session
        try:
            await web.SockSite(runner, listener).start()
            session.start()
            ready(f"http://{_HOST}:{listener.getsockname()[1]}/")
            while session.is_reading or (self._viewers and not session.should_stop()):
                await asyncio.sleep(0.05)
        except asyncio.CancelledError:  # Ctrl-C
            session.stop()
            raise
        finally:
            await runner.cleanup()

    async def _index(self, request: web.Request) -> web.Response:
        page = files("singlepixel.live").joinpath("page.html").read_text(encoding="utf-8")
        headers = {"Content-Security-Policy": _POLICY}
        return web.Response(text=page, content_type="text/html", headers=headers)

    async def _updates(self, request: web.Request) -> web.WebSocketResponse:
        """One update for each message from the page, so that a slow page builds up no backlog."""
        viewer = web.WebSocketResponse(compress=False, max_msg_size=1024)
        await viewer.prepare(request)
        self._viewers.add(viewer)
        painter, shown = self._session.painter, None
        try:
            async for _ in viewer:
                for _ in range(10):
                    if painter.picture is not shown:
                        break
                    await asyncio.sleep(0.01)
                update = self._session.status()
                if (picture := painter.picture) is not shown and picture is not None:
                    update["picture"], shown = picture.view, picture
                await viewer.send_str(json.dumps(update))
        except ConnectionError:
            pass  # the page was closed
        finally:
            self._viewers.remove(viewer)
        return viewer

    async def _method(self, request: web.Request) -> web.Response:
        self._session.painter.choose((await request.read()).decode(errors="replace"))
        return web.Response()

    async def _snapshot(self, request: web.Request) -> web.Response:
        paths = await asyncio.to_thread(self._session.snapshot)
        return web.Response(text=f"Saved {' and '.join(map(str, paths))}")
