% Pearl's firing squad, with the three questions that Poole and Mackworth ask of it in
% "Artificial Intelligence: Foundations of Computational Agents". The probabilities are ours.
%
% $ plpcf firing_squad.pl
%           P(dead'|s2,\+s2'): 0.90833333
%         P(dead'|dead,\+s2'): 0.91603053
% P(dead'|\+s1,dead,\+order'): 0.90199

0.1::order.

% Each shooter would fire if ordered to (_o), and might fire with no order (_n).
0.99::s1_o.  0.01::s1_n.
0.99::s2_o.  0.01::s2_n.

s1 :- order, s1_o.
s1 :- \+order, s1_n.
s2 :- order, s2_o.
s2 :- \+order, s2_n.

dead :- s1.
dead :- s2.

% Unprimed conditions are what happened, and primed ones are the what-if.

% The second shooter fired. Would the prisoner be dead if he had not?
query(P(dead' | s2, \+s2')).

% The prisoner is dead. Would he be if the second shooter had not fired?
query(P(dead' | dead, \+s2')).

% The prisoner is dead, though the first shooter held fire. Would he be without the order?
query(P(dead' | \+s1, dead, \+order')).
