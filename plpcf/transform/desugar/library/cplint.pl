% What a cplint program may call with no import, where ProbLog's libraries lack it or give it another meaning.

max_member(Max, List) :- 'lists.best'(List, >, Max).
min_member(Min, List) :- 'lists.best'(List, <, Min).

sumlist(List, Sum) :- 'lists.sum'(List, 0, Sum).

'lists.sum'([], Sum, Sum).
'lists.sum'([X|Xs], Before, Sum) :- After is Before + X, 'lists.sum'(Xs, After, Sum).

pairs_keys_values([], [], []).
pairs_keys_values([Key-Value|Pairs], [Key|Keys], [Value|Values]) :- pairs_keys_values(Pairs, Keys, Values).

pairs_keys([], []).
pairs_keys([Key-_|Pairs], [Key|Keys]) :- pairs_keys(Pairs, Keys).

pairs_values([], []).
pairs_values([_-Value|Pairs], [Value|Values]) :- pairs_values(Pairs, Values).

dif(X, Y) :- (X \= Y -> true ; X \== Y, error('dif/2 is read only where its arguments are bound')).

scanl(_, _, _, _) :- error('the scanl of SWI-Prolog is not read').

% One draw for each Key, from a list that is only known at run time. Each item in turn has a coin, whose
% probability is its share of what the items before it have left.
'cplint.uniform'(Key, [Value|Values], Drawn) :-
    length([Value|Values], Count), Share is 1 / Count,
    ('cplint.coin'(Key, Count, Share) -> Drawn = Value ; 'cplint.uniform'(Key, Values, Drawn)).

'cplint.discrete'(Key, Options, Drawn) :- 'cplint.discrete'(Key, Options, 1, Drawn).

'cplint.discrete'(Key, [Value:Weight|Options], Left, Drawn) :-
    length(Options, Count), Rest is Left - Weight,
    (Rest < -1.0e-6 -> error('the probabilities of a discrete distribution sum to more than 1') ; true),
    (Left > 0 -> Share is min(1, Weight / Left) ; Share = 0),
    ('cplint.coin'(Key, Count, Share) -> Drawn = Value ; 'cplint.discrete'(Key, Options, Rest, Drawn)).

Share::'cplint.coin'(_, _, Share).
