% ok(2) still holds, but an unbound answer cannot say so.
% run:
% error: :5:1 unbound ok(1)

ok(_).
d(1).
d(2).
q :- ok(X), d(X).
do(\+ok(1)).
query(q').
