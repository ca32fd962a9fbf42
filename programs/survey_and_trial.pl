% A man chose to take a drug, and died. Did the drug kill him?
% In a trial it hardly raises the death rate, and in a survey those who choose it die less often than the others.
% Together the two tables prove that he would have lived without it.
%
% The counts are the hypothetical example of Tian and Pearl (2000), "Probabilities of causation".
%
% $ plpcf survey_and_trial.pl
%   necessity: [1, 1]
% sufficiency: [0.0020576132, 0.030864198]
%        both: [0.002, 0.016]

:- mechanism(drug, []).
:- mechanism(death, [drug]).
:- confounded([drug, death]).
:- data('survey.csv').
:- data('trial.csv', [drug]).

do(drug').
do(\+drug'').

:- quantity(necessity, prob(\+death'' | drug, death)).
:- quantity(sufficiency, prob(death' | \+drug, \+death)).
:- quantity(both, prob((death', \+death''))).
