"""Builtins and list predicates give the solutions that SWI-Prolog 9 gives, in its order."""

import re

import pytest

import plpcf
from plpcf.base.errors import Source
from plpcf.syntax.parser import parse_goal
from plpcf.syntax.printer import key

# Each goal, with the values of its variables in each solution.
SOLUTIONS = r"""
member(X,[a,b,a])                                  [a,b,a]
memberchk(X,[a,b])                                 [a]
memberchk(f(X),[g(1),f(2),f(3)])                   [2]
append(X,Y,[1,2])                                  [[]-[1,2],[1]-[2],[1,2]-[]]
append([[1],[2,3],[4]],X)                          [[1,2,3,4]]
prefix(X,[1,2])                                    [[],[1],[1,2]]
select(X,[a,b,a],Y)                                [a-[b,a],b-[a,a],a-[a,b]]
selectchk(a,[a,b,a],Y)                             [[b,a]]
select(b,[a,b,c,b],x,Y)                            [[a,x,c,b],[a,b,c,x]]
selectchk(b,[a,b,c,b],x,Y)                         [[a,x,c,b]]
nextto(X,Y,[1,2,3])                                [1-2,2-3]
delete([a,b,a],a,X)                                [[b]]
nth0(I,[a,b,c],X)                                  [0-a,1-b,2-c]
nth0(1,[a,b,c],X)                                  [b]
nth1(I,[a,b,c],X)                                  [1-a,2-b,3-c]
nth1(2,[a,b,c],X)                                  [b]
nth1(I,[a,b,c],b)                                  [2]
nth0(I,[a,b,c],X,R)                                [0-a-[b,c],1-b-[a,c],2-c-[a,b]]
nth1(I,[a,b,c],X,R)                                [1-a-[b,c],2-b-[a,c],3-c-[a,b]]
nth0(1,L,x,[a,b])                                  [[a,x,b]]
last([1,2,3],X)                                    [3]
proper_length([1,2],X)                             [2]
same_length([1,2],[a,b])                           [yes]
reverse([1,2,3],X)                                 [[3,2,1]]
permutation([1,2,3],X)                             [[1,2,3],[1,3,2],[2,1,3],[2,3,1],[3,1,2],[3,2,1]]
flatten([a,[b,[c]],[],d],X)                        [[a,b,c,d]]
flatten([[a,b],[c]],X)                             [[a,b,c]]
max_member(X,[1,3,2])                              [3]
min_member(X,[2,1,3])                              [1]
sum_list([1,2.5],X)                                [3.5]
max_list([1,3,2],X)                                [3]
min_list([2,1,3],X)                                [1]
numlist(1,3,X)                                     [[1,2,3]]
numlist(3,1,X)                                     []
is_set([a,b])                                      [yes]
is_set([a,a])                                      []
list_to_set([b,a,b,c],X)                           [[b,a,c]]
list_to_set([],X)                                  [[]]
intersection([a,b,c],[c,a],X)                      [[a,c]]
union([a,b,c],[c,d],X)                             [[a,b,c,d]]
subset([a],[b,a])                                  [yes]
subtract([a,b,c],[b],X)                            [[a,c]]
include(integer,[1,a,2],X)                         [[1,2]]
exclude(integer,[1,a,2],X)                         [[a]]
partition(integer,[1,a,2],X,Y)                     [[1,2]-[a]]
maplist(succ,[1,2],X)                              [[2,3]]
convlist(succ,[1,2],X)                             [[2,3]]
foldl(plus,[1,2,3],0,X)                            [6]
msort([b,"s",1,f(x),1.0,a,g(a,b),[a],b],X)         [[1.0,1,"s",a,b,b,f(x),[a],g(a,b)]]
keysort([b-1,a-2,b-0],X)                           [[a-2,b-1,b-0]]
arg(I,f(a,b),X)                                    [1-a,2-b]
arg(1,f(X,X),a)                                    [a]
f(a,b)=..X                                         [[f,a,b]]
X=..[g,1]                                          [g(1)]
X=..[3]                                            [3]
succ(X,0)                                          []
succ(X,4)                                          [3]
plus(1,X,3)                                        [2]
length([a|T],1)                                    [[]]
atom_number('3.0',X)                               [3.0]
atom_number('-3',X)                                [-3]
atom_number(abc,X)                                 []
atom_length(abc,X)                                 [3]
atom_concat(X,Y,ab)                                [''-ab,a-b,ab-'']
atom_concat(a,1,X)                                 [a1]
atom_chars(X,[a,b])                                [ab]
atomic_list_concat([a,1],'-',X)                    ['a-1']
atomic_list_concat(X,'-','a-b')                    [[a,b]]
compare(O,1,1.0)                                   [>]
compare(O,[a,b,c],[a,b])                           [>]
compare(O,f(z),g(a))                               [<]
atomic("s")                                        [yes]
atom("s")                                          []
callable(f(x))                                     [yes]
is_list([a|_])                                     []
copy_term(f(X,X),f(1,Y)),X=2                       [2-1]
subsumes_term(f(_),f(a))                           [yes]
subsumes_term(f(X),f(g(X)))                        []
once(member(X,[1,2]))                              [1]
between(1,3,X)                                     [1,2,3]
"""


@pytest.mark.parametrize("shortcuts", [True, False])
def test_solutions(shortcuts):
    rows = [line.split(maxsplit=1) for line in SOLUTIONS.strip().splitlines()]
    clauses = [":- use_module(library(pita))."]
    for number, (goal, _) in enumerate(rows):
        template = "-".join(dict.fromkeys(re.findall(r"\b[A-Z]\b", goal))) or "yes"
        clauses.append(f"row{number}(All) :- findall({template}, ({goal}), All).")
    model = plpcf.parse("\n".join(clauses), shortcuts=shortcuts)
    for number, (goal, solutions) in enumerate(rows):
        expected = key(parse_goal(Source("", solutions)).term)
        assert dict(model.query(f"row{number}(_)")) == {f"row{number}({expected})": 1}, goal


@pytest.mark.parametrize(
    "source",
    [
        "msort(mine, 1). a :- msort(mine, 1).",
        ":- use_module(library(lists)). a :- min_member([2,1,3], 1), max_member(M, [2,3,1]), M = 3.",
        ":- use_module(library(lists)). select(a, b, c, d). a :- findall(x, select(_, _, _, _), [x]).",
    ],
)
def test_a_problog_program_keeps_its_own_predicates(source):
    assert plpcf.parse(source).query("a")["a"] == 1


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("between(1, 2.5, _)", "between/3 needs an integer, not 2.5"),
        ("succ(_, _)", "succ/2 needs an integer that is not negative, but has an unbound variable"),
        ("length(a, _)", "length/2 needs a list"),
        ("length(_, 10000000)", "limit"),
        ("_ =.. [f(a), b]", "needs a name"),
    ],
)
def test_misuse(goal, message, shortcuts):
    with pytest.raises(plpcf.Error, match=f"1:1: .*{message}"):
        plpcf.parse(f"a :- {goal}.", shortcuts=shortcuts).query("a")
