"""Reading real topics into the window."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import replace

from streamer.broker import Writer
from streamer.dashboard.board import Board
from streamer.dashboard.selection import MOST_SHOWN, Selection
from tests.kafka_admin import recreate_topic
from tests.labelled import COLD_SOUP, event, message, publish
from tests.services import absa, produce, wait_for


@contextmanager
def following(board):
    stop = threading.Event()
    thread = threading.Thread(target=board.events.follow, args=(stop,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def listed(board):
    return [card.event.id for card in board.view(Selection(shown=MOST_SHOWN))["feed"].cards]


def daily(*days):
    return [event(day, COLD_SOUP, day=day) for day in days]


def test_only_committed_events_show(settings):
    with Writer(settings, settings.output_topic, transactional_id=settings.group) as abandoned:
        abandoned.begin()
        abandoned.send(message(settings, event("aborted", COLD_SOUP)))
    with Writer(settings, settings.output_topic, transactional_id=settings.group) as writer:
        writer.begin()
        writer.send(message(settings, event("committed", COLD_SOUP)))
        writer.commit()
    board = Board(settings)
    with following(board):
        wait_for(lambda: board.events.progress.state == "live" and listed(board))
    assert listed(board) == ["committed"]


def test_it_resumes_where_it_was_and_starts_afresh_on_a_new_topic(settings):
    board = Board(settings)
    produce(settings, [b"not an event"], settings.output_topic)
    with following(board):
        wait_for(lambda: board.window.unreadable)
    publish(settings, *daily(1, 2, 3, 4))
    with following(board):
        wait_for(lambda: len(listed(board)) == 4)
        assert board.window.unreadable == 1
        recreate_topic(settings, settings.output_topic)
        publish(settings, *daily(5))
        wait_for(lambda: listed(board) == ["5"])


def test_of_a_large_topic_only_the_end_is_read(make_settings):
    settings = make_settings(partitions=1, dashboard_reviews=10)
    produce(settings, [b"not an event"], settings.output_topic)
    publish(settings, *daily(*range(100)))
    board = Board(settings)
    with following(board):
        wait_for(lambda: board.events.progress.state == "live")
    assert listed(board) == [str(day) for day in range(99, 89, -1)]
    assert (board.window.unreadable, board.window.partial) == (0, True)


def test_a_busy_port_is_one_line(settings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = absa(replace(settings, dashboard_port=taken.getsockname()[1]), "dashboard")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "--dashboard-port" in result.stderr
