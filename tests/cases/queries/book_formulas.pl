% The three formulas as the textbook writes them: a primed condition is the intervention.
% run:
% expect answers P(dead'|s2,\+s2') = 109/120
% expect answers P(dead'|dead,\+s2') = 120/131
% expect answers P(dead'|\+s1,dead,\+order') = 90199/100000
% run: -q "P(dead′ | s2 ∧ ¬s2′)"
% expect answers P(dead'|s2,\+s2') = 109/120

0.1::order.
0.99::s1_o.  0.01::s1_n.
0.99::s2_o.  0.01::s2_n.

s1 :- order, s1_o.
s1 :- \+order, s1_n.
s2 :- order, s2_o.
s2 :- \+order, s2_n.
dead :- s1.
dead :- s2.

query(P(dead' | s2, \+s2')).
query(P(dead' | dead, \+s2')).
query(P(dead' | \+s1, dead, \+order')).
