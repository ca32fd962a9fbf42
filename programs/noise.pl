% Two models of an exam with the same table: 80% pass with coaching, and 60% without.
% No survey or trial can tell them apart, yet their counterfactuals differ.
%
% A student passed without coaching. Would they have passed with it?
%
% $ plpcf noise.pl
% P(pass'(separate)|pass(separate),\+coached,coached'): 0.8
%     P(pass'(shared)|pass(shared),\+coached,coached'): 1
% $ plpcf noise.pl -q "P(pass(M) | coached)" -q "P(pass(M) | \+coached)"
%   P(pass(separate)|coached): 0.8
%     P(pass(shared)|coached): 0.8
% P(pass(separate)|\+coached): 0.6
%   P(pass(shared)|\+coached): 0.6

0.5::coached.

% Separate noise: each row of the table tosses its own coin.
0.8::pass(separate) :- coached.
0.6::pass(separate) :- \+coached.

% Shared noise: both rows read the student's ability, so coaching never hurts.
0.6::ability(high); 0.2::ability(middling); 0.2::ability(low).
pass(shared) :- ability(high).
pass(shared) :- ability(middling), coached.

query(P(pass'(separate) | pass(separate), \+coached, coached')).
query(P(pass'(shared) | pass(shared), \+coached, coached')).
