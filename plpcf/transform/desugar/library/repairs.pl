% The predicates of ProbLog's library(lists) that are wrong, or that fail on an ordinary use.
% Each stands alone, since a model may have a member/2 or an append/3 of its own.

append([], []).
append([List|Lists], All) :- 'lists.append'(List, Rest, All), append(Lists, Rest).

'lists.append'([], Tail, Tail).
'lists.append'([X|Xs], Tail, [X|Ys]) :- 'lists.append'(Xs, Tail, Ys).

'lists.member'(X, [X|_]).
'lists.member'(X, [_|Xs]) :- 'lists.member'(X, Xs).

select(Old, [Old|Rest], New, [New|Rest]).
select(Old, [X|Xs], New, [X|Ys]) :- select(Old, Xs, New, Ys).

selectchk(Old, [X|Xs], New, [Y|Ys]) :- (Old-New-Xs = X-Y-Ys -> true ; X = Y, selectchk(Old, Xs, New, Ys)).

nth0(Index, List, Item, Rest) :- 'lists.nth'(0, Index, List, Item, Rest).
nth1(Index, List, Item, Rest) :- 'lists.nth'(1, Index, List, Item, Rest).
nth1(Index, List, Item) :- 'lists.nth'(1, Index, List, Item, _).

'lists.nth'(Here, Here, [Item|Rest], Item, Rest).
'lists.nth'(Here, Index, [X|Xs], Item, [X|Rest]) :-
    \+ (nonvar(Index), Index =< Here), Next is Here + 1, 'lists.nth'(Next, Index, Xs, Item, Rest).

list_to_set([], []).
list_to_set([X|Xs], [X|Set]) :- 'lists.without'(Xs, X, Others), list_to_set(Others, Set).

'lists.without'([], _, []).
'lists.without'([X|Xs], Item, Kept) :- (X == Item -> Kept = Rest ; Kept = [X|Rest]), 'lists.without'(Xs, Item, Rest).

% ProbLog has the list first, and Prolog has it last.
max_member(A, B) :- (is_list(A) -> 'lists.best'(A, >, B) ; 'lists.best'(B, >, A)).
min_member(A, B) :- (is_list(A) -> 'lists.best'(A, <, B) ; 'lists.best'(B, <, A)).

'lists.best'([Best], _, Best).
'lists.best'([X,Y|Rest], Order, Best) :- (compare(Order, Y, X) -> Z = Y ; Z = X), 'lists.best'([Z|Rest], Order, Best).
