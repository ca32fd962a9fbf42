% Exercise helps the heart directly, and by lowering blood pressure. How much goes each way?
%
% The total effect is the natural direct effect plus the indirect one. The direct effect needs a nested
% counterfactual: exercise, but with the blood pressure that one would have had without it.
%
% $ plpcf mediation.pl
%    total: 0.237
%   direct: 0.153
% indirect: 0.084

0.5::exercise.

0.7::low_pressure :- exercise.
0.3::low_pressure :- \+exercise.

0.4::healthy.
0.3::healthy :- exercise.
0.5::healthy :- low_pressure.

do(\+exercise').
do(exercise'').
do(exercise''').
do(low_pressure''', low_pressure').

:- quantity(total, prob(healthy'') - prob(healthy')).
:- quantity(direct, prob(healthy''') - prob(healthy')).
:- quantity(indirect, prob(healthy'') - prob(healthy''')).
