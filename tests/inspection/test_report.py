"""The report, in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from samples import FERRY, letters, needs, stream

import fstdecipher
from fstdecipher import Options

pytestmark = needs("chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), chromium_sandbox=os.getuid() != 0)


@pytest.fixture
def open_report(browser, tmp_path):
    """A page must raise no error, open no dialog and ask for no other file."""
    page, trouble, path = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def open_report(model, cipher):
        path.write_text(fstdecipher.report(model, cipher), "utf-8")
        page.goto(path.as_uri())
        return page

    yield open_report
    for width in (360, 1400):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()
    assert trouble == []


def test_pointing_searching_and_stepping_through_stages(open_report, toy):
    model = fstdecipher.train(toy.cipher, corpus=toy.corpus, options=Options(method="iterative", top=10))
    page, words = open_report(model, toy.cipher), toy.plaintext.split()
    assert page.locator(".cell i").all_text_contents() == toy.cipher.read_text().split()
    assert page.locator(".cell b").all_text_contents() == words

    page.locator(".cell").nth(1).hover()
    expect(page.locator(".cell.same")).to_have_count(words.count(words[1]))
    expect(page.locator("#panel h3")).to_have_text(toy.codes[words[1]])
    expect(page.locator("#panel mark").first).to_have_text(words[1])

    page.fill("#search", words[0].upper())
    expect(page.locator("#entries td").first).to_have_text(toy.codes[words[0]])
    expect(page.locator(".charts circle")).to_have_count(3 * len(model.stages))
    page.fill("#stage", "0")
    expect(page.locator("#stage-name")).to_have_text("Stage 1: Top 10")
    expect(page.locator("[data-stage]:visible .fixed")).to_have_count(model.stages[0].fixed_arcs)


def test_a_long_cipher_is_shown_in_a_stated_part(open_report, toy, toy_model):
    page = open_report(toy_model, stream(toy.cipher.read_text() * 20))
    expect(page.locator("#reading .note").first).to_contain_text(f"first 5,000 of {20 * len(toy.plaintext.split()):,}")
    expect(page.locator(".cell")).to_have_count(5000)


def test_letters(open_report, letter_model):
    page = open_report(letter_model, letter_model.with_name("cipher.txt"))
    assert "".join(page.locator(".cell b").all_text_contents()) == letters(FERRY)
    expect(page.locator(".group")).to_have_count(len(FERRY.split()))


def test_a_translation_shows_alignments_and_runners_up(open_report, phrasebook):
    page = open_report(phrasebook, stream("Veo el gato viejo."))
    assert "old" in page.locator("#alignments text").all_text_contents()
    page.locator(".cell", has_text="veo").click()
    assert set(page.locator("#panel .share span").all_text_contents()) >= {"i", "see"}


def test_symbols_stay_text(open_report, toy, tmp_path):
    odd = ["<script>alert(1)</script>", "</script><b>", '"];', "<img/src=x/onerror=alert(2)>", "{{7*7}}", "&lt;" * 30]
    codes = dict(zip(list(toy.key)[:6], odd, strict=True))
    cipher = tmp_path / "<u>&.txt"
    cipher.write_text(
        "".join(" ".join(codes.get(c, toy.key[c]) for c in line.split()) + "\n" for line in toy.cipher.open())
    )
    page = open_report(
        fstdecipher.train(cipher, corpus=toy.corpus, options=Options(kind="word", key={odd[0]: "<i>x"})), cipher
    )
    for place in (".cell i", "#entries td"):
        assert set(page.locator(place).all_text_contents()) >= set(odd)
    page.locator(".cell", has_text="alert(1)").first.hover()
    expect(page.locator("#panel mark").first).to_have_text("<i>x")
    expect(page.locator("h1")).to_have_text(cipher.name)
