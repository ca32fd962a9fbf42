import pytest

import plpcf


@pytest.mark.parametrize("shortcuts", [True, False])
def test_a_negative_cycle_names_only_the_users_atoms(shortcuts):
    with pytest.raises(plpcf.Error, match="negative cycle") as caught:
        plpcf.parse("0.5::a. b :- a. \\+a :- b.", shortcuts=shortcuts).query("a")
    assert caught.value.hint in ("a needs \\+b needs a", "b needs a needs \\+b")
