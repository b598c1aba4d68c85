import logging

import pytest
import structlog
from hypothesis import given
from hypothesis import strategies as st

from shared.logs import configure_logs
from shared.settings import BadSetting, Settings
from shared.tokens import clip, estimate_tokens


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TELEGRAM_BOT_TOKEN", "hunter2"),
        ("ANTHROPIC_API_KEY", "sk hunter2"),
        ("ANTHROPIC_BASE_URL", "hunter2:8080"),
        ("METABOT_OWNER_ID", "@hunter2"),
        ("METABOT_ALLOWED_USERS", "1, hunter2"),
        ("METABOT_TIMEZONE", "Mars/hunter2"),
        ("METABOT_DAILY_BUDGET_USD", "nan"),
        ("METABOT_PRICES", "{hunter2"),
        ("METABOT_LOG_LEVEL", "hunter2"),
    ],
)
def test_a_wrong_setting_is_one_line_with_its_name_and_not_its_value(name, value):
    with pytest.raises(BadSetting, match=f"^{name} [^\n]+$") as raised:
        Settings.read({name: value})
    assert "hunter2" not in str(raised.value)


def test_blank_is_unset_and_spaces_do_no_harm():
    settings = Settings.read({"METABOT_OWNER_ID": " ", "METABOT_ALLOWED_USERS": " 1 ,2, "})
    assert (settings.owner_id, settings.allowed_users) == (None, {1, 2})


def test_logs_hold_no_secret_and_no_exceptions_text(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logs("test", "info", ["hunter2"])
    try:
        structlog.get_logger().error("one", url="/bothunter2/", exc_info=ValueError("my diary"))
        logging.getLogger("library").error("two %s", "my diary", exc_info=KeyError("my diary"))
    finally:
        structlog.reset_defaults()
        logging.captureWarnings(False)
    lines = capsys.readouterr().err
    assert "error=ValueError" in lines
    assert "error=KeyError" in lines
    assert "hunter2" not in lines
    assert "diary" not in lines


@given(st.text() | st.text("ab 字", max_size=400), st.integers(0, 100))
def test_clipped_text_fits_and_is_the_start_of_the_text(text, budget):
    clipped = clip(text, budget)
    assert estimate_tokens(clipped) <= budget
    assert text.startswith(clipped.removesuffix("…"))
