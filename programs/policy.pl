% Would another treatment policy have saved this patient? The figures are made up.
%
% Each day a patient is stable, has a fever or is in shock, and the next state depends on the drug. The ward waited
% throughout, and the patient ended in shock. The other policy gives antibiotics whenever the patient is not stable.
%
% The states have no order, so the tables share Gumbel-max noise: under the other policy, a day that happened can only
% give way to one that the policy made relatively likelier. Day 0 was stable, so day 1 stays as it was.
%
% $ plpcf policy.pl
% state'(4,stable): 0.55803275
%  state'(4,fever): 0.21890428
%  state'(4,shock): 0.22306297
% $ plpcf policy.pl -q "state'(1,fever)"
% state'(1,fever): 1

:- noise(state(_), gumbel).

state(0, stable).
follows(T, S) :- between(1, 4, T), S is T - 1.

0.7::state(T, stable); 0.25::state(T, fever); 0.05::state(T, shock) :- follows(T, S), state(S, stable).
0.2::state(T, stable); 0.5::state(T, fever); 0.3::state(T, shock) :- follows(T, S), state(S, fever), \+antibiotics(S).
0.5::state(T, stable); 0.4::state(T, fever); 0.1::state(T, shock) :- follows(T, S), state(S, fever), antibiotics(S).
0.1::state(T, stable); 0.2::state(T, fever); 0.7::state(T, shock) :- follows(T, S), state(S, shock), \+antibiotics(S).
0.2::state(T, stable); 0.4::state(T, fever); 0.4::state(T, shock) :- follows(T, S), state(S, shock), antibiotics(S).

policy(wait).
antibiotics(T) :- policy(eager), (state(T, fever) ; state(T, shock)).

evidence(state(1) = fever).
evidence(state(2) = fever).
evidence(state(3) = shock).
evidence(state(4) = shock).

do(policy = eager).
query(state'(4, _)).
