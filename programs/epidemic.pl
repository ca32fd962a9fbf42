% An epidemic in a village of 30 over 14 days, which is too hard for an exact answer.
%
% Villager 0 brought it. Villager 8 tested positive on day 10, and villager 20 negative on day 12.
% What if the shopkeeper, who meets every third villager, had been vaccinated?
%
% $ plpcf --estimate epidemic.pl
%     case'(8): 0.1... ± 0.00... (sampled)
%        cases: 16... ± 0... (sampled)
% cases_spared: 10... ± 0... (sampled)

villager(X) :- between(0, 29, X).
day(T) :- between(1, 14, T).
shopkeeper(2).

% The houses stand in a ring.
contact(X, Y) :- villager(X), between(1, 2, Step), Y is (X + Step) mod 30.
contact(X, Y) :- shopkeeper(X), villager(Y), Y mod 3 =:= 0.
meets(X, Y) :- contact(X, Y) ; contact(Y, X).

0.1::passes(X, Y, T) :- meets(X, Y), day(T).
0.2::recovers(X, T) :- villager(X), day(T).
0.9::protected(X) :- vaccinated(X).
vaccinated(15).

ill(0, 0).
ill(Y, T) :- day(T), S is T - 1, meets(X, Y), ill(X, S), passes(X, Y, T), \+caught(Y, S), \+protected(Y).
ill(X, T) :- day(T), S is T - 1, ill(X, S), \+recovers(X, T).
caught(X, T) :- ill(X, T).
caught(X, T) :- day(T), S is T - 1, caught(X, S).
case(X) :- villager(X), caught(X, 14).

evidence(ill(8, 10)).
evidence(\+ill(20, 12)).
do(vaccinated(2)).
query(case'(8)).
:- quantity(cases, expect(count(case(_)))).
:- quantity(cases_spared, expect(count(case(_)) - count(case'(_)))).
