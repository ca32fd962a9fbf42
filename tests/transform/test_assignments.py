import pytest

import plpcf

CARS = "0.5::color(C,Y,red); 0.5::color(C,Y,blue) :- member(C,[x,y]), member(Y,[1,2]). :- use_module(library(lists))."


@pytest.mark.parametrize("order", [1, -1])
def test_the_more_specific_assignment_wins(order):
    do = ["color(_,_) = red", "color(y,_) = blue", "color(y,2) = red"][::order]
    goals = [f"color'({car},{value})" for car in ("x,1", "y,1", "y,2") for value in ("red", "blue")]
    assert list(plpcf.parse(CARS).query(*goals, do=do).values()) == [1, 0, 0, 1, 1, 0]


@pytest.mark.parametrize("names", [("x,1", "x,1"), ("x,_", "_,1"), ("_,_", "_,_")])
def test_assignments_that_are_equally_specific_clash(names):
    with pytest.raises(plpcf.Error, match="two interventions set"):
        plpcf.parse(CARS).query("color'(x,1,red)", do=[f"color({names[0]}) = red", f"color({names[1]}) = blue"])
