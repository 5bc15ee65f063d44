"""Requests to the web application, with a window that is filled by hand."""

from dataclasses import replace

import pytest

from streamer.dashboard.app import MOST_REQUEST_BYTES, create_app
from streamer.dashboard.board import Board
from streamer.dashboard.corrections import handle_of
from streamer.errors import SettingsError
from streamer.local.process import free_port
from streamer.settings import Settings
from tests.labelled import COLD_SOUP, event, record

TOKEN = "a-token-for-the-tests"
REVIEW = event(1, COLD_SOUP)
LABELS = f"/reviews/{handle_of(REVIEW.id, REVIEW.text)}/labels"


def client(**changes):
    nowhere = Settings(kafka_bootstrap=f"127.0.0.1:{free_port()}", kafka_connect_seconds=0.1)
    settings = replace(nowhere, **changes)
    board = Board(settings)
    board.window.take_events([record(REVIEW)])
    return create_app(settings, board).test_client()


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "dashboard.example"])
def test_any_address_but_loopback_needs_a_token(host):
    with pytest.raises(SettingsError, match="needs --dashboard-token"):
        client(dashboard_host=host)


@pytest.mark.parametrize("token", ["", "short"])
def test_a_guessable_token_is_refused(token):
    with pytest.raises(SettingsError, match="16 characters"):
        client(dashboard_host="0.0.0.0", dashboard_token=token)


def test_a_token_guards_reading_and_writing():
    visitor = client(dashboard_token=TOKEN)
    refused = [
        visitor.get("/"),
        visitor.get(LABELS),
        visitor.get("/", headers={"Authorization": "Bearer wrong"}),
        visitor.put(LABELS, json={"categories": []}),
        visitor.post("/sign-in", data={"token": "wröng"}),
    ]
    assert [(each.status_code, "soup" in each.text) for each in refused] == [(401, False)] * 5
    assert visitor.get("/healthz").status_code == 200
    assert "soup" in visitor.get("/", headers={"Authorization": f"Bearer {TOKEN}"}).text

    signed_in = visitor.post("/sign-in?category=food", data={"token": TOKEN})
    assert signed_in.location == "./?category=food"
    assert "HttpOnly" in signed_in.headers["Set-Cookie"]
    assert TOKEN not in signed_in.headers["Set-Cookie"]
    assert "soup" in visitor.get("/").text


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("127.0.0.1", 200),
        ("[::1]:1", 200),
        ("other.example", 403),
        ("localhost.example", 403),
    ],
)
def test_without_a_token_it_answers_to_loopback_names_only(host, status):
    assert client().get("/", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_another_site_is_refused(headers):
    visitor = client()
    assert visitor.get("/", headers=headers).status_code == 403
    assert visitor.put(LABELS, json={"categories": []}, headers=headers).status_code == 403
    assert visitor.delete(LABELS, headers=headers).status_code == 403
    assert visitor.post("/reviews", json={"text": "x"}, headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("GET", "/?polarity=glad", {}, 400, "polarity"),
        ("GET", "/?period=ever", {}, 400, "period must be"),
        ("GET", "/?since=soon", {}, 400, "since"),
        ("GET", "/?shown=100000", {}, 400, "shown"),
        ("GET", f"/?start={10**30}", {}, 400, "start"),
        ("GET", "/reviews/7/labels", {}, 404, "edited or removed"),
        ("POST", "/reviews", {"data": {"text": "x"}}, 415, "application/json"),
        ("POST", "/reviews", {"json": {"text": 7}}, 400, "text"),
        ("POST", "/reviews", {"json": {"text": "\ud83d"}}, 400, "cannot be read"),
        ("POST", "/reviews", {"json": {"text": " "}}, 400, "Type a review"),
        ("POST", "/reviews", {"json": {"text": "x" * 100_001}}, 400, "limit is 100,000"),
        ("POST", "/reviews", {"json": {"text": "x" * MOST_REQUEST_BYTES}}, 413, "limit"),
        ("POST", "/reviews", {"json": {"text": "Fine."}}, 503, "Cannot reach Kafka"),
        ("PUT", LABELS, {"json": {"categories": [["food", "glad"]]}}, 400, "glad"),
        ("PUT", LABELS, {"json": {"categories": [[" ", "neutral"]]}}, 400, "not a category name"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_bad_request_gets_one_plain_line(method, path, body, status, words):
    response = client().open(path, method=method, **body)
    assert (response.status_code, response.mimetype) == (status, "text/plain")
    assert words in response.text
    assert response.text.count("\n") == 1


def test_a_correction_that_kafka_did_not_take_is_not_shown():
    visitor = client()
    assert visitor.put(LABELS, json={"categories": []}).status_code == 503
    assert "Corrected" not in visitor.get("/").text
