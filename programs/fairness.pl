% Counterfactual fairness (Kusner, Loftus, Russell and Silva 2017) in a network of applicants.
%
% Neither hiring rule reads who is in the minority. But referrals start in the majority and spread among friends.
% Applicant 1 and their friend 2 are in the minority. A rule that is fair to 1 gives 0 in both rows: nobody whom it
% rejects would be hired if they were in the majority (own), or if their friend were (friend).
%
% $ plpcf fairness.pl
%        own(by_test): 0
%     friend(by_test): 0
%    own(by_referral): 0.29304636
% friend(by_referral): 0.10678808

applicant(P) :- between(1, 3, P).
friends(1, 2).
friends(2, 3).
knows(P, Q) :- friends(P, Q) ; friends(Q, P).

0.3::minority(P) :- applicant(P).
0.6::skilled(P) :- applicant(P).

0.5::referred(P) :- applicant(P), \+minority(P).
0.4::referred(P) :- knows(P, Q), referred(Q).

hired(P, by_test) :- skilled(P).
hired(P, by_referral) :- skilled(P), referred(P).

evidence(minority(1)).
evidence(minority(2)).

do(\+minority'(1)).
do(\+minority''(2)).

:- quantity(own(by_test), prob(hired'(1, by_test) | \+hired(1, by_test))).
:- quantity(friend(by_test), prob(hired''(1, by_test) | \+hired(1, by_test))).
:- quantity(own(by_referral), prob(hired'(1, by_referral) | \+hired(1, by_referral))).
:- quantity(friend(by_referral), prob(hired''(1, by_referral) | \+hired(1, by_referral))).
