"""The page in headless Chromium, on real Kafka and Redis."""

import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from streamer.broker import read_to_end
from streamer.dashboard.corrections import handle_of
from streamer.learning.status import Drift, Learning, Live, Reading, Topic, write_status
from streamer.local.process import free_port
from streamer.records import Message
from streamer.store import Store
from tests.labelled import COLD_SOUP, GREAT_PASTA, a_month_with_trouble, event, publish
from tests.services import consume, produce

pytestmark = pytest.mark.heavy


@pytest.fixture
def month(settings, start_dashboard, page, expect):
    publish(settings, *a_month_with_trouble())
    page.goto(start_dashboard(settings).url)
    expect(page.locator("#total")).to_have_text("300")
    expect(page.locator(".state")).to_have_text("Live")
    expect(page.locator(".chart .bars")).to_have_count(8)


def test_from_the_headline_through_charts_and_filters_to_the_reviews(month, page, expect):
    expect(page.locator(".lead")).to_contain_text("Complaints about service have risen since 22 Mar 2026.")
    expect(page.locator("#covered")).to_contain_text("2 Mar 2026, 12:00 to 31 Mar 2026, 12:00")

    complaints = page.locator("#chart-service .trace").last
    complaints.locator(".point").nth(25).click(force=True)  # Plotly's own layer takes the click.
    expect(page.locator("#listed")).to_have_text("4 reviews")
    expect(page.locator("#feed .about span")).to_have_text(["27 Mar 2026, 12:00"] * 4)
    expect(page.locator("#feed mark.term.negative")).to_have_text(["waiter"] * 4)
    expect(page.locator("#feed mark.opinion.negative")).to_have_text(["rude"] * 4)

    page.get_by_role("link", name="soup cold").click()
    expect(page.locator("#listed")).to_have_text("30 reviews")
    page.get_by_role("link", name="Show more").click()
    expect(page.locator("#feed .card")).to_have_count(30)

    for name, value, count in (
        ("product", "Quay", 150),
        ("polarity", "negative", 40),
        ("category", "food", 0),
    ):
        page.select_option(f"#{name}", value)
        expect(page.locator("#listed")).to_have_text(f"{count} reviews")
    page.go_back()
    expect(page.locator("#listed")).to_have_text("40 reviews")
    expect(page.locator("#category")).to_have_value("")

    page.select_option("#period", "dates")
    page.get_by_label("From", exact=True).fill("2026-03-30")
    expect(page.locator("#listed")).to_have_text("8 reviews")
    page.select_option("#period", "hour")
    expect(page.get_by_text("No reviews match these filters")).to_be_visible()


def test_the_keyboard_reaches_a_bar_and_corrects_a_review_on_a_narrow_screen(month, settings, page, expect):
    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reached {selector}")

    page.set_viewport_size({"width": 360, "height": 700})
    tab_to("#chart-service")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#announcer")).to_have_text("4 negative, 30 Mar 2026")
    publish(settings, event("new", GREAT_PASTA, day=29))  # Focus outlives the redrawing.
    expect(page.locator("#total")).to_have_text("301")
    page.keyboard.press("Enter")
    expect(page.locator("#listed")).to_have_text("4 reviews")
    expect(page.locator("#feed .card").first).to_be_in_viewport()

    tab_to("[data-action=edit]")
    page.keyboard.press("Enter")
    expect(page.locator(".editor select").first).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    tab_to("[data-category=service]")
    page.keyboard.press("Home")
    tab_to(".editor .primary")
    page.keyboard.press("Enter")
    expect(page.locator("#listed")).to_have_text("3 reviews")


def test_a_correction_is_published_survives_a_restart_and_can_be_withdrawn(
    settings, start_dashboard, page, expect
):
    publish(settings, wrong := event("r1", COLD_SOUP))
    port = free_port()
    dashboard = start_dashboard(settings, dashboard_port=port)
    page.goto(dashboard.url)
    page.get_by_role("button", name="Correct").click()
    page.get_by_label("New category").fill("Temperature")
    publish(settings, event("r2", GREAT_PASTA, day=-1))  # An arrival must not wipe the form.
    expect(page.locator("#total")).to_have_text("2")
    page.select_option("[data-category=food]", "neutral")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".editor .error")).to_contain_text("both a name and a sentiment")
    page.get_by_label("Its sentiment").select_option("negative")
    page.get_by_role("button", name="Save").click()

    (sent,) = consume(settings, settings.feedback_topic, 1)
    categories = [{"name": "food", "polarity": "neutral"}, {"name": "Temperature", "polarity": "negative"}]
    assert (sent.key, json.loads(sent.value)) == (
        b"r1",
        {"id": "r1", "text": wrong.text, "categories": categories},
    )
    expect(page.locator(".corrected")).to_contain_text("No new model has gone live")

    assert dashboard.stop() == 0
    expect(page.locator("#offline")).to_contain_text("does not answer")
    start_dashboard(settings, dashboard_port=port)
    expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator(".state")).to_have_text("Live")
    expect(page.locator(".lead")).to_contain_text("Complaints about Temperature")

    page.get_by_role("button", name="Correct").first.click()
    page.get_by_role("button", name="Withdraw").click()
    expect(page.locator(".lead")).to_contain_text("Complaints about food")
    assert consume(settings, settings.feedback_topic, 2)[-1].value is None


def test_a_typed_review_comes_back_teaches_the_model_and_goes_with_its_tombstone(
    make_settings, start_worker, start_dashboard, page, expect
):
    settings = make_settings(create=False, text_field="payload.body", id_field="none")
    page.goto(start_dashboard(settings).url)
    expect(page.locator("#notices")).to_contain_text(
        re.compile("Cannot read from Kafka.*does not exist", re.S)
    )
    start_worker(settings, refresh_seconds=1)
    expect(page.get_by_text("No labelled reviews yet")).to_be_visible()

    page.get_by_label("Try a review").fill("😀😀 The pasta was delicious.")
    page.keyboard.press("Enter")
    expect(page.locator("#returned mark")).to_have_text(["pasta", "delicious"])
    expect(page.locator("#feed .chip")).to_have_text([re.compile("food")])
    expect(page.locator(".model")).to_contain_text("restaurants-fast")

    expect(page.locator("#learning")).to_contain_text("Gathering a reference")
    page.locator("#returned").get_by_role("button", name="Correct").click()
    page.select_option("[data-category=price]", "positive")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#new-model")).to_be_visible()
    version = page.locator(".model code").inner_text()
    expect(page.locator("#returned .corrected")).to_contain_text(f"Model {version} has gone live since.")

    (typed,) = read_to_end(settings, settings.input_topic)
    produce(settings, [Message(settings.input_topic, typed.key, None)])
    expect(page.get_by_text("No labelled reviews yet")).to_be_visible()
    expect(page.locator(".card")).to_have_count(0)


def test_markup_in_any_field_stays_text(settings, start_dashboard, page, expect):
    markup = """'"></select><img src=x onerror=alert(1)>{{7*7}}&amp;"""
    review = event(markup, (markup, "negative", markup, markup), product=markup, opening=f"😀 {markup} ")
    publish(settings, review)
    page.goto(start_dashboard(settings).url)
    page.locator("#negative-pairs a").click()
    expect(page.locator("#clicked")).to_contain_text(markup)
    page.select_option("#category", markup)
    page.select_option("#product", markup)
    expect(page.get_by_role("link", name="Clear filters")).to_be_visible()
    page.get_by_role("button", name="Correct").click()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".corrected")).to_be_visible()
    expect(page.locator(".chart .bars")).to_have_count(4)
    assert page.locator("#feed .text").text_content() == review.text
    assert page.locator("#feed mark").all_text_contents() == [markup, markup]
    assert page.locator("img").count() == 1  # The logo.
    assert (
        json.loads(consume(settings, settings.feedback_topic, 1)[0].value)["categories"][0]["name"] == markup
    )


def test_another_site_can_neither_read_nor_post_for_a_signed_in_visitor(
    settings, start_dashboard, page, expect, tmp_path
):
    publish(settings, review := event("r1", COLD_SOUP))
    url = start_dashboard(settings, dashboard_token="a-token-for-the-tests").url
    page.goto(url)
    page.get_by_label("Token").fill("a-token-for-the-tests")
    page.keyboard.press("Enter")
    expect(page.locator("#feed .text")).to_have_text(review.text)

    labels = f"{url}reviews/{handle_of(review.id, review.text)}/labels"
    attempts = """([url, labels]) => Promise.allSettled([
        fetch(url, {credentials: "include"}),
        fetch(url, {credentials: "include", mode: "no-cors"}),
        fetch(labels, {credentials: "include", method: "PUT", body: '{"categories": []}',
                       headers: {"Content-Type": "application/json"}}),
        fetch(url + "reviews", {credentials: "include", method: "POST", mode: "no-cors",
                                body: '{"text": "x"}'}),
    ]).then((all) => all.map((each) => each.status))"""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        assert page.evaluate(attempts, [url, labels]) == ["rejected"] * 4
        other.shutdown()
    assert [
        *read_to_end(settings, settings.feedback_topic),
        *read_to_end(settings, settings.input_topic),
    ] == []


def test_what_the_learner_reports_appears_without_a_reload(settings, start_dashboard, page, expect):
    publish(settings, event(1, COLD_SOUP), event(2, (None, "negative", "Parking", "dear")))
    store, live = Store(settings), Live("restaurants", "first", 1, ("food", "price"), held=False)
    write_status(store, Learning(live))
    page.goto(start_dashboard(settings).url)
    expect(page.locator(".model")).to_contain_text("first")
    expect(page.locator("#learning")).to_contain_text("Gathering a reference")

    readings = [Reading("food", "negative", 0.1, 0.3, 2, since=1), Reading("price", "share", 0.1, 0.1, 0)]
    write_status(store, Drift(500, readings, [Topic("parking", 12)]))
    expect(page.locator(".alarms li")).to_have_text([re.compile(r"food\s+share of negatives\s+10% → 30%")])
    page.get_by_role("link", name="parking 12").click()
    expect(page.locator("#feed .text")).to_have_text(["The Parking was dear."])

    write_status(store, Learning(replace(live, version="second", held=True)))
    expect(page.locator("#new-model")).to_contain_text("Model second has gone live")
    expect(page.locator(".model")).to_contain_text("held by a rollback")
