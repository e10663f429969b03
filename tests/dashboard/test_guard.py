"""The guard around a stand-in for the dashboard. No socket is opened."""

import asyncio

import pytest
from starlette.responses import PlainTextResponse

from fieldmap.dashboard.server.guard import Guard
from fieldmap.dashboard.site import Site

CLOSED = 1008


async def inner(scope, receive, send):
    await (
        send({"type": "websocket.accept", "status": 101})
        if scope["type"] == "websocket"
        else PlainTextResponse("")(scope, receive, send)
    )


def answer(password=None, kind="http", client="127.0.0.1", **headers):
    headers = [
        (name.replace("_", "-").encode(), text.encode())
        for name, text in ({"host": "localhost:8501"} | headers).items()
    ]
    scope = {"type": kind, "method": "GET", "path": "/", "query_string": b"", "headers": headers, "client": (client, 1)}
    sent = []

    async def send(message):
        sent.append(message)

    asyncio.run(Guard(inner, password)(scope, None, send))
    return sent[0].get("status") or sent[0]["code"]


@pytest.mark.parametrize(
    ("asked", "status"),
    [
        ({}, 200),
        ({"host": "[::1]:8501", "client": "::1"}, 200),
        ({"kind": "websocket", "origin": "http://localhost:8501"}, 101),
        ({"sec_fetch_site": "cross-site", "sec_fetch_dest": "document"}, 200),
        ({"client": "192.0.2.7"}, 403),
        ({"host": "rebound.example:8501"}, 403),
        ({"host": "127.0.0.1.example"}, 403),
        ({"host": ""}, 403),
        ({"host": "[broken"}, 403),
        ({"origin": "http://[broken"}, 403),
        ({"kind": "websocket", "host": "rebound.example", "origin": "http://rebound.example"}, CLOSED),
        ({"kind": "websocket", "origin": "http://localhost:3000"}, CLOSED),
        ({"sec_fetch_site": "cross-site", "sec_fetch_dest": "image"}, 403),
        ({"password": "long enough"}, 401),
        ({"password": "long enough", "kind": "websocket"}, CLOSED),
    ],
)
def test_who_is_served(asked, status):
    assert answer(**asked) == status


def test_the_browser_reaches_only_the_data_folder(tmp_path):
    for folder in ("farm/may", "farm/.hidden", "farm-private"):
        (tmp_path / folder).mkdir(parents=True)
    try:
        (tmp_path / "farm" / "link").symlink_to(tmp_path / "farm-private")
    except OSError:
        pytest.skip("links cannot be made here")
    site = Site.of(tmp_path / "farm" / "farm.gpkg")
    assert [path.name for path in site.contents(tmp_path / "farm")[0]] == ["may"]
    assert not any(site.holds(tmp_path / path) for path in ("farm/..", "farm-private", "farm/link"))
