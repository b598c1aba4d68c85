"""Pictures, upright and no larger than the model needs."""

import io

from PIL import Image, ImageOps, UnidentifiedImageError

from services.cognition.attachments.prepared import Prepared, Unreadable, encoded

LONG_SIDE = 1568
_PIXELS_PER_TOKEN = 750
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG")


def prepare_image(content: bytes) -> Prepared | None:
    """None if it is no picture. It is always written anew, so the API gets no damaged one."""
    if content[4:12] in (b"ftypheic", b"ftypheix"):
        raise Unreadable("I can't open HEIC pictures. Please send it as a photo, not as a file")
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise MemoryError from None
    except (UnidentifiedImageError, OSError):
        if content.startswith(_SIGNATURES):
            raise
        return None  # a text may begin with "BM" too
    pages = getattr(image, "n_frames", 1) if image.format in ("TIFF", "GIF") else 1
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda value: value / 256).convert("L")
    elif image.mode in ("1", "P"):  # these would shrink without smoothing
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((LONG_SIDE, LONG_SIDE), reducing_gap=1.5)
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
    flat.save(written := io.BytesIO(), "JPEG", quality=85)
    return Prepared(
        encoded("image", "image/jpeg", written.getvalue()),
        tokens=flat.width * flat.height // _PIXELS_PER_TOKEN,
        caveat="I saw only its first picture" if pages > 1 else "",
    )
