% The Allais gambles, when nothing is known about which of the two experiments is played.
% Each gamble's harm is then an interval: 0.40 to 3.64 for the safe one, and 0.01 to 1 for the bold one.
%
% $ plpcf harm allais_unknown.pl --measure summed
% option  expected utility  harm              benefit              value              against
% safe    [0.11, 1]         [0.4, 3.6363636]  [0.01, 0.090909091]  [-3.5263636, 0.6]  bold
% bold    [0.5, 1.39]       [0.011111111, 1]  [4, 4]               [0.39, 1.2]        safe
%
% Measure: harm summed over the option's utilities. Value = expected utility - 1 * harm.
% Not beaten in every fitting model: safe, bold.

[0,1]::second.
0.89::ticket(common); 0.01::ticket(unlucky); 0.10::ticket(lucky).
0.5::risky.

% Rewards are in millions.
reward(1) :- \+second, ticket(common).
reward(1) :- \+risky, \+ticket(common).
reward(5) :- risky, ticket(lucky).

utility(reward(1), 1).
utility(reward(5), 5).
option(safe, \+risky).
option(bold, risky).
