"""Pictures and PDFs, made for the test that sends them."""

import io

from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def picture(size=(40, 30), colour="red", kind="JPEG", mode="RGB", **options):
    Image.new(mode, size, colour).save(written := io.BytesIO(), kind, **options)
    return written.getvalue()


def pdf(*pages, password=None):
    """Each of `pages` is the line of text on one."""
    writer = PdfWriter()
    font = _names(Type=NameObject("/Font"), Subtype=NameObject("/Type1"))
    font[NameObject("/BaseFont")] = NameObject("/Helvetica")
    for text in pages:
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        content.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = _names(Font=_names(F1=font))
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "the owner's", algorithm="AES-128")
    writer.write(written := io.BytesIO())
    return written.getvalue()


def _names(**entries):
    return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})
