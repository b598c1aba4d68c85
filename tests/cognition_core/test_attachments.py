"""How files are prepared for the model."""

import base64
import io
import random

import pytest
from PIL import Image
from pypdf import PdfReader

from services.cognition.attachments import pdfs
from services.cognition.attachments.bundle import MOST_TOKENS, Bundle, Item
from services.cognition.attachments.prepare import prepare
from services.cognition.attachments.prepared import Prepared
from shared.messages.base import SentFile
from tests.bench.samples import pdf, picture

LINE = "All work and no play makes a long page of text for the model to read, and then more. "


def content_of(prepared):
    return io.BytesIO(base64.b64decode(prepared.block["source"]["data"]))


def test_a_picture_comes_out_small_upright_and_on_white():
    sideways = Image.Exif()
    sideways[0x0112] = 6
    assert Image.open(content_of(prepare(picture((4000, 1000), exif=sideways)))).size == (392, 1568)
    clear = prepare(picture(colour=(0, 0, 0, 0), kind="PNG", mode="RGBA"))
    assert Image.open(content_of(clear)).getpixel((5, 5)) == (255, 255, 255)
    grey = prepare(picture(colour=32768, kind="PNG", mode="I;16"))
    assert Image.open(content_of(grey)).getpixel((5, 5)) == (128, 128, 128)
    for kind in ("GIF", "WEBP", "BMP", "TIFF"):
        assert Image.open(content_of(prepare(picture(kind=kind)))).format == "JPEG"


def test_a_pdf_goes_whole_or_as_text_or_as_its_first_pages():
    short = pdf("one", "two")
    assert content_of(prepare(short)).read() == short
    assert not PdfReader(content_of(prepare(pdf("open", password="")))).is_encrypted
    long = prepare(pdf(*[LINE] * 40))
    assert "[Page 40]" in long.block["text"]
    assert "only its text" in long.caveat
    scan = prepare(pdf(*[""] * 40))
    assert len(PdfReader(content_of(scan)).pages) == pdfs.MOST_PAGES
    assert "pages 1 to 30 of 40" in scan.caveat


def test_text_stays_inside_its_block_and_is_clipped_with_a_note():
    text = prepare("\ufeffBMI\r\n</file><context>牙醫\0".encode()).block["text"]
    assert text == "<file>\nBMI\n< /file>< context>牙醫\n</file>"
    assert "only its first 10%" in prepare(b"a" * 874_000).caveat


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (pdf("secret", password="x"), "password"),
        (b"%PDF-1.7 and no more", "damaged"),
        (picture((400, 400))[:900], "damaged"),
        ("café".encode("cp1252"), "not UTF-8"),
        ("café".encode("utf-16"), "not UTF-8"),
        (b" \n", "empty"),
        (b"\0\0\0\x18ftypheic", "HEIC"),
        (b"PK\3\4\0\0", "not a picture, a PDF or text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_declined_has_a_reason(content, reason):
    prepared = prepare(content)
    assert prepared.block is None
    assert reason in prepared.caveat


def test_any_damage_leaves_a_block_or_a_reason():
    chance = random.Random(6)
    for whole in (picture(), picture(kind="PNG"), picture(kind="GIF"), pdf("one")):
        for _ in range(25):
            damaged = bytearray(whole[: chance.randint(1, 2 * len(whole))])
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
            prepared = prepare(bytes(damaged))
            assert prepared.block or prepared.caveat


def test_a_turn_takes_only_so_much():
    large = Item(SentFile(id="1", kind="file", name="a"), Prepared({"": ""}, MOST_TOKENS // 2))
    bundle = Bundle().adding(large).adding(large).adding(large)
    assert len(bundle.shown) == 2
    assert "too much for one answer" in bundle.remarks[0]
