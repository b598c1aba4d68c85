from zipfile import ZipFile

from hatchling.builders.wheel import WheelBuilder

from shared.shell import ROOT, stock_tree


def test_the_wheel_holds_every_file_that_the_source_needs(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path for path in (ROOT / "metabot").rglob("*") if path.is_file())
    command_line = {str(path.relative_to(ROOT)) for path in files if path.suffix != ".pyc"}
    assert held == command_line | stock_tree().keys()
