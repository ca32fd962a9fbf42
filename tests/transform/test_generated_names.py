import pytest

import plpcf


@pytest.mark.parametrize("shortcuts", [True, False])
def test_a_negative_cycle_names_only_the_users_atoms(shortcuts):
    with pytest.raises(plpcf.Error, match="negative cycle") as caught:
        plpcf.parse("0.5::a. b :- a. \\+a :- b.", shortcuts=shortcuts).query("a")
    assert caught.value.hint in ("a needs \\+b needs a", "b needs a needs \\+b")


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("comment", ["", "% findall choice policy"])
def test_a_comment_changes_nothing(comment, shortcuts):
    model = plpcf.parse(f"0.5::a. 0.5::b. 0.5::t. 0.5::c :- a. {comment}", shortcuts=shortcuts)
    answers = model.query("findall(x,t',[x,x])", "findall(x,t',[x])", do=["do(t',(a;b))"])
    assert list(answers.values()) == [0, 0.75]
    assert model.twin("c'", do="a") == plpcf.parse("0.5::a. 0.5::b. 0.5::t. 0.5::c :- a.").twin("c'", do="a")


@pytest.mark.parametrize("shortcuts", [True, False])
def test_a_goal_cannot_reach_a_generated_choice(shortcuts):
    with pytest.raises(plpcf.Error, match="unknown predicate choice1/0"):
        plpcf.parse("0.5::a. 0.3::b :- a.", shortcuts=shortcuts).query("choice1")


def test_a_models_own_name_is_never_generated():
    answers = plpcf.parse("0.5::a. 0.3::b :- a. 0.9::choice1.").query("b", "choice1")
    assert list(answers.values()) == pytest.approx([0.15, 0.9])
