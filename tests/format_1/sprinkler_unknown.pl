% Imported from 'sprinkler.bif' with --noise unknown.
% Assumed beyond the tables: each variable is an unknown function of its parents and of noise of its own.
% The tables only constrain these functions, so answers are bounds.

:- values(sky, [cloudy, clear]).
0.4::sky(cloudy); 0.6::sky(clear).

:- values(sprinkler, [on, off]).
:- mechanism(sprinkler, [sky]).
:- assume(prob(sprinkler(on) | sky(cloudy)) = 0.2).
:- assume(prob(sprinkler(on) | sky(clear)) = 0.7).

:- values(rain, [yes, no]).
:- mechanism(rain, [sky]).
:- assume(prob(rain(yes) | sky(cloudy)) = 0.6).
:- assume(prob(rain(yes) | sky(clear)) = 0.1).

:- values(grass, [wet, dry]).
:- mechanism(grass, [sprinkler, rain]).
:- assume(prob(grass(wet) | sprinkler(on), rain(yes)) = 0.95).
:- assume(prob(grass(wet) | sprinkler(on), rain(no)) = 0.8).
:- assume(prob(grass(wet) | sprinkler(off), rain(yes)) = 0.75).
:- assume(prob(grass(wet) | sprinkler(off), rain(no)) = 0.1).
