% Suzy and Billy each throw a rock at a bottle, and hers gets there first (Lewis; Halpern and Pearl).
%
% The bottle would have shattered without her, so her throw was not necessary. It is still the actual cause.
%
% $ plpcf blame rocks.pl --outcome shattered -c "throws(_)"
% cause          necessity  sufficiency  necessity and sufficiency  actual cause  responsibility  blame
% throws(suzy)   0          -            0                          1             1               1
% throws(billy)  0          -            0                          0             0               0
%
% Outcome: shattered. Variables: hits(billy), hits(suzy), throws(billy), throws(suzy).
% In the likeliest context (probability 1) these hold: hits(suzy), throws(billy), throws(suzy).
% A smallest actual cause there is {throws(suzy)}: with \+throws(suzy) instead, and \+hits(billy) held fixed, shattered fails.

throws(suzy).
throws(billy).

hits(suzy) :- throws(suzy).
hits(billy) :- throws(billy), \+hits(suzy).

shattered :- hits(_).
