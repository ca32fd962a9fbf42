% The Allais gambles, after the poster of Zaffalon, Antonucci and Szehr (ISIPTA 2023). Prizes are in millions.
%
%   experiment  gamble  common (89%)  unlucky (1%)  lucky (10%)
%   first       safe    1             1             1
%               bold    1             0             5
%   second      safe    0             1             1
%               bold    0             0             5
%
% Most people choose safe in the first experiment and bold in the second, which no utility of money explains.
% Summed harm does. Its values are the poster's 0.4 and 1, then 3.6363 and 0.0111; docs/harm.md explains the labels.
%
% $ plpcf harm allais.pl --measure summed -e experiment=first
% option  expected utility  harm  benefit  value  against
% safe    1                 0.4   0.01     0.6    bold
% bold    1.39              1     4        0.39   safe
%
% Measure: harm summed over the option's utilities. Value = expected utility - 1 * harm.
% Best: safe.
% At lambda = 0.65 the best changes from bold to safe.
% $ plpcf harm allais.pl --measure summed -e experiment=second
% option  expected utility  harm         benefit      value       against
% safe    0.11              3.6363636    0.090909091  -3.5263636  bold
% bold    0.5               0.011111111  4            0.48888889  safe
%
% Measure: harm summed over the option's utilities. Value = expected utility - 1 * harm.
% Best: bold.
% The best is the same for every lambda above 0.

0.5::experiment(first); 0.5::experiment(second).
0.89::ticket(common); 0.01::ticket(unlucky); 0.10::ticket(lucky).
0.5::gamble(safe); 0.5::gamble(bold).

prize(1) :- ticket(common), experiment(first).
prize(1) :- gamble(safe), \+ticket(common).
prize(5) :- gamble(bold), ticket(lucky).

utility(prize(Millions), Millions).
option(safe, gamble = safe).
option(bold, gamble = bold).
