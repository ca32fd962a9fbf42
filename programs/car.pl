% A self-driving car sees a deer on the road. It can brake, turn or sound its horn.
%
% Beforehand: turning is best on average, but it risks a far worse crash where braking would have done.
% Afterwards: the car braked and crashed. Turning would have helped with probability 0.95, and the horn with 0.5.
%
% $ plpcf harm car.pl
% option  expected utility  harm  benefit  value  against
% brake   -4                0     0        -4     brake
% turn    -2                1.8   3.8      -3.8   brake
% horn    -5                3     2        -8     brake
%
% Measure: expected harm. Value = expected utility - 1 * harm.
% Best: turn.
% At lambda = 1.1111111 the best changes from turn to brake.
% $ plpcf blame car.pl --outcome crash --variable act=_ -e act=brake -c act=brake
% cause       necessity  sufficiency  necessity and sufficiency  actual cause  responsibility  blame
% act(brake)  0.95       -            0.38                       0.975         0.975           0.39
%
% Outcome: crash. Variables: act=_.
% Necessity of act(brake) against: act(horn) 0.5, act(turn) 0.95.
% In the likeliest context (probability 0.475) these hold: act(brake).
% A smallest actual cause there is {act(brake)}: with act(horn) instead, and nothing held fixed, crash fails.

0.4::ice.
0.05::oncoming.
0.5::skittish.

0.8::act(brake); 0.1::act(turn); 0.1::act(horn).

hit(deer) :- act(brake), ice.
hit(deer) :- act(horn), \+skittish.
hit(lorry) :- act(turn), oncoming.
crash :- hit(_).

utility(hit(deer), -10).
utility(hit(lorry), -40).
option(brake, act = brake).
option(turn, act = turn).
option(horn, act = horn).
default_option(brake).
