% The two treatments of Richens, Beard and Thompson, "Counterfactual harm" (2022).
%
% Half of all patients recover unaided. The first drug cures 60% and does nothing to the others. The second
% cures 80% and kills the others. Either way 80% live, but only the second kills some who would have lived.
%
% $ plpcf harm treatments.pl
% option  expected utility  harm  benefit  value  against
% none    0.5               0     0        0.5    none
% first   0.8               0     0.3      0.8    none
% second  0.8               0.1   0.4      0.7    none
%
% Measure: expected harm. Value = expected utility - 1 * harm.
% Best: first.
% The best is the same for every lambda above 0.

:- values(drug, [none, first, second]).
drug(none).

0.5::robust.
0.6::responds.
0.2::allergic.

alive :- robust, \+drug(second).
alive :- drug(first), responds.
alive :- drug(second), \+allergic.

utility(alive, 1).
option(none, drug = none).
option(first, drug = first).
option(second, drug = second).
default_option(none).
