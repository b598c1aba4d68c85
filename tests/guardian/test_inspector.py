from services.guardian.records import Witnessed
from services.guardian.witness import Inspector


def test_a_soul_that_is_gone_is_a_mismatch_and_its_ledger_is_not_forgotten(tmp_path):
    last = Witnessed(segment=1, seq=7, head="abc")
    remembered, (mismatch,) = Inspector(tmp_path / "soul").inspect(last)
    assert (remembered, mismatch.text) == (last, "its folder is gone")
