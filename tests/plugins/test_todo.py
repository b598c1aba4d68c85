import pytest

from plugins.todo import done, todo
from shared.plugin import Call, Refusal


def test_items_are_added_a_line_each_and_ticked_off_by_number():
    storage = {}
    todo(Call("milk\n\n eggs", storage))
    assert "3. tea" in todo(Call("tea", storage))
    done(Call("1, 3", storage))
    shown = todo(Call("", storage))
    assert "1. eggs" in shown
    assert "milk" not in shown
    assert "tea" not in shown
    done(Call("all", storage))
    assert "eggs" not in todo(Call("", storage))


@pytest.mark.parametrize("text", ["0", "1 2", "-1", "²", "9" * 20])
def test_a_number_that_is_not_on_the_list_removes_nothing(text):
    storage = {}
    todo(Call("milk", storage))
    with pytest.raises(Refusal):
        done(Call(text, storage))
    assert "milk" in todo(Call("", storage))
