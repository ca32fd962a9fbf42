% A trial with imperfect compliance. Patients were assigned cholestyramine at random, but some did not take it,
% for reasons that may also bear on their cholesterol. How much does the drug help?
%
% The 337 subjects are from the Lipid Research Clinics Coronary Primary Prevention Trial (Efron and Feldman 1991),
% with dose and outcome made binary as in Balke and Pearl (1997).
%
% $ plpcf lipid.pl
% effect: [0.39133192, 0.77921071]
% helped: [0.4640592, 0.78787879]

:- mechanism(assigned, []).
:- mechanism(treated, [assigned]).
:- mechanism(improved, [treated]).
:- confounded([treated, improved]).
:- data('lipid.csv').

do(treated').
do(\+treated'').

:- quantity(effect, prob(improved') - prob(improved'')).
:- quantity(helped, prob((improved', \+improved''))).
