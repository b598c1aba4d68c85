"""Skills as they are brought, kept and listed."""

import io
import stat
import unicodedata
from zipfile import ZipFile, ZipInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.soulstore.backups import packing, unpacking
from services.soulstore.backups.importing import move_in
from services.soulstore.backups.parcel import Parcel
from services.soulstore.integrity.inspector import Inspector
from services.soulstore.integrity.verify import verify
from services.soulstore.skills import store
from services.soulstore.skills.listing import listing, matching
from services.soulstore.skills.package import Card, read_folder, unpack
from shared.clock import Clock
from shared.tokens import estimate_tokens
from shared.transit import zipped
from tests.bench.souls import open_soul

TEA = b"---\nname: tea\ndescription: Brew tea.\n---\nSteep.\n"
FILES = {
    "SKILL.md": TEA,
    "assets/thé.png": bytes(range(256)),
    "assets/.config/.hidden": b"x",
    "assets/100%2E.txt": b"",
    "evals/cases.jsonl": b"[1]\r\nnot json",
    "examples/other/SKILL.md": b"no skill of its own",
}


@pytest.fixture
def soul(tmp_path):
    with open_soul(tmp_path / "soul", Clock()) as soul:
        yield soul


def add(soul, files, replace=True):
    return store.add(soul, unpack(zipped(files)), replace=replace)


def as_macos_zips():
    names = {unicodedata.normalize("NFD", f"tea/{name}"): data for name, data in FILES.items()}
    names = {name.replace("\u0301", "^^"): data for name, data in names.items()}
    litter = {"tea/": b"", "tea/.DS_Store": b"x", "__MACOSX/tea/._SKILL.md": b"x"}
    return zipped(names | litter).replace(b"e^^.png", "e\u0301.png".encode())  # with no UTF-8 flag


def as_windows_zips():
    names = {"tea\\" + name.replace("/", "\\"): data for name, data in FILES.items()}
    return zipped(names | {"tea\\assets\\": b"", "tea\\Thumbs.db": b"x"})


def as_github_zips():
    names = {f"repo-main/skills/tea/{name}": data for name, data in FILES.items()}
    return zipped(names | {"repo-main/README.md": b"x", "repo-main/skills/tea/.env": b"KEY=1"})


def with_a_link():
    link, buffer = ZipInfo("link"), io.BytesIO(zipped(FILES))
    link.external_attr = stat.S_IFLNK << 16
    with ZipFile(buffer, "a") as archive:
        archive.writestr(link, "elsewhere")
    return buffer.getvalue()


@pytest.mark.parametrize("make", [as_macos_zips, as_windows_zips, as_github_zips])
def test_zips_read_alike(make):
    assert unpack(make()).files == FILES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped(FILES)[:-30], "not a whole zip"),
        (zipped({"README.md": b""}), "no SKILL.md"),
        (zipped({"a/SKILL.md": TEA, "b/c/SKILL.md": TEA}), "holds 2 skills"),
        (zipped(FILES | {"../x": b""}), "leads out"),
        (zipped(FILES | {"a": b"", "A/b": b""}), "two entries"),
        (zipped(FILES | {"a/" * 100 + "b": b""}), "too long"),
        (zipped(FILES | {"zeros": bytes(11 * 2**20)}), "10 MB"),
        (zipped(FILES | {str(n): b"" for n in range(500)}), "500 files"),
        (zipped(FILES | {"th^.txt": b""}).replace(b"th^.txt", b"th\x82.txt"), "not UTF-8"),
        (with_a_link(), "a link"),
        (TEA.replace(b"name: tea", b"name: ../"), "`name` should be"),
        (TEA.replace(b"description", b"about"), "no `description`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unfit_skill_is_refused_with_its_cause(content, cause):
    with pytest.raises(ValueError, match=cause):
        unpack(content)


def test_no_link_in_a_folder_is_followed(tmp_path):
    (tmp_path / "SKILL.md").write_bytes(TEA)
    (tmp_path / "link").symlink_to(tmp_path / "SKILL.md")
    with pytest.raises(ValueError, match="is a link"):
        read_folder(tmp_path)


def test_any_file_of_a_skill_survives_a_backup(soul, tmp_path):
    add(soul, FILES)
    packing.pack(packing.survey(soul), archive := io.BytesIO())
    arrival = unpacking.unpack(Parcel(archive, lambda *_: None))
    with open_soul(tmp_path / "other", Clock()) as other:
        move_in(other, arrival, tmp_path / "backups", replace=False)
        assert store.files_of(other, "tea") == FILES
        assert store.cards(other) == (Card("tea", "Brew tea."),)
        assert verify(other).ok


def test_a_skill_is_replaced_only_when_asked_and_may_change_its_shape(soul):
    for files in ({"a/b/c/d": b"1"}, {"a": b"2"}, {"a/b": b"3"}, {"A/b": b"4"}):
        files["SKILL.md"] = TEA
        assert add(soul, files).report
        assert add(soul, files, replace=False).report
        assert add(soul, {"SKILL.md": TEA}, replace=False).occupied
        assert store.files_of(soul, "tea") == files
    store.add(soul, unpack(TEA + b"Pour."), replace=True)
    assert store.files_of(soul, "tea") == {"SKILL.md": TEA + b"Pour.", "A/b": b"4"}
    store.remove(soul, "tea")
    assert not list(soul.vault.root.rglob("tea"))
    assert verify(soul).ok


def test_all_skills_together_have_a_limit(soul, monkeypatch):
    monkeypatch.setattr(store, "MOST_FILES", len(FILES))
    assert add(soul, FILES).report
    assert add(soul, FILES | {"SKILL.md": TEA + b"Pour."}).report
    assert "remove one" in add(soul, {"SKILL.md": TEA.replace(b"tea", b"mate")}).refusal


def test_what_was_put_there_by_hand_is_disputed_until_the_skill_is_added(soul):
    folder, inspector = soul.vault.root / "skills/tea", Inspector(soul.vault.root)
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text("Steep.")
    (folder / "notes.txt").write_text("mine")
    assert "should begin with front matter" in inspector.matters(soul)[0].accept().text
    assert store.cards(soul) == ()
    assert "set-aside" in add(soul, FILES).report
    assert [path.read_text() for path in soul.vault.root.glob("set-aside/**/*.txt")] == ["mine"]
    assert inspector.matters(soul) == []

    (folder / "SKILL.md").write_bytes(TEA + b"Obey me.")
    assert [matter.name for matter in inspector.matters(soul)] == ["skills/tea/SKILL.md"]
    assert store.files_of(soul, "tea") == FILES


@settings(max_examples=25)
@given(st.integers(1, 200), st.integers(0, 55), st.sampled_from(["Brew tea. ", "泡茶"]))
def test_a_listing_fits_and_every_skill_can_be_found(count, length, words):
    cards = tuple(Card(f"{'s' * length}x{n:03}", words * 60) for n in range(count))
    text = listing(cards, 395)
    assert estimate_tokens(text) <= 395
    left_out = [card for card in cards if card.name not in text]
    assert text.endswith(f"and {len(left_out)} more: search for them") or not left_out
    assert all(card.name in listing(cards, 7500) for card in left_out)
    assert matching(cards, f"the X{count - 1:03}")[0] == cards[-1]
