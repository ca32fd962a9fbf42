% A model that is learnt from a survey and a trial, and then asked what would have happened. The figures are made up.
%
% The frail are both likelier to be vaccinated and likelier to fall ill, so the survey hides much of the effect.
% Some of its subjects did not say whether they were frail. The trial set the vaccine at random, and did not ask.
%
% Someone who was not vaccinated fell ill. Would they have fallen ill with the vaccine?
%
% $ plpcf vaccine.pl
% ill': 0.31198906
% $ plpcf vaccine.pl -q "prob(ill' | frail)" --confidence 0.95
% prob((ill'|frail)): 0.50301247 (95% confidence [0.394, 0.703])

t(_)::frail.
t(_)::vaccinated :- frail.
t(_)::vaccinated :- \+frail.

% The data give the table. That the vaccine harms nobody is an assumption, which they cannot test.
:- noise(ill, monotone).
t(_)::ill :- frail, vaccinated.
t(_)::ill :- frail, \+vaccinated.
t(_)::ill :- \+frail, vaccinated.
t(_)::ill :- \+frail, \+vaccinated.

:- data('vaccine_survey.csv', [missing(at_random)]).
:- data('vaccine_trial.csv', [vaccinated]).

evidence(ill).
evidence(\+vaccinated).
do(vaccinated).
query(ill').
