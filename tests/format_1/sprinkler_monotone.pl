% Imported from 'sprinkler.bif' with --noise monotone.
% Assumed beyond the tables: all the rows of a table share one threshold, uniform between 0 and 1.
% A variable takes the first of its values at which the row's running sum passes the threshold.
% For a variable x, x_band says between which two sums it lies, and x_below(T) that it is below T.

:- values(sky, [cloudy, clear]).
0.4::sky(cloudy); 0.6::sky(clear).

:- values(sprinkler, [on, off]).
:- values(sprinkler_band, [1, 2, 3]).
0.2::sprinkler_band(1); 0.5::sprinkler_band(2); 0.3::sprinkler_band(3).
sprinkler_below(0.2) :- sprinkler_band(1).
sprinkler_below(0.7) :- sprinkler_below(0.2); sprinkler_band(2).
sprinkler(on) :- sky(cloudy), sprinkler_below(0.2).
sprinkler(off) :- sky(cloudy), \+sprinkler_below(0.2).
sprinkler(on) :- sky(clear), sprinkler_below(0.7).
sprinkler(off) :- sky(clear), \+sprinkler_below(0.7).

:- values(rain, [yes, no]).
:- values(rain_band, [1, 2, 3]).
0.1::rain_band(1); 0.5::rain_band(2); 0.4::rain_band(3).
rain_below(0.1) :- rain_band(1).
rain_below(0.6) :- rain_below(0.1); rain_band(2).
rain(yes) :- sky(cloudy), rain_below(0.6).
rain(no) :- sky(cloudy), \+rain_below(0.6).
rain(yes) :- sky(clear), rain_below(0.1).
rain(no) :- sky(clear), \+rain_below(0.1).

:- values(grass, [wet, dry]).
:- values(grass_band, [1, 2, 3, 4, 5]).
0.1::grass_band(1); 0.65::grass_band(2); 0.05::grass_band(3); 0.15::grass_band(4); 0.05::grass_band(5).
grass_below(0.1) :- grass_band(1).
grass_below(0.75) :- grass_below(0.1); grass_band(2).
grass_below(0.8) :- grass_below(0.75); grass_band(3).
grass_below(0.95) :- grass_below(0.8); grass_band(4).
grass(wet) :- sprinkler(on), rain(yes), grass_below(0.95).
grass(dry) :- sprinkler(on), rain(yes), \+grass_below(0.95).
grass(wet) :- sprinkler(on), rain(no), grass_below(0.8).
grass(dry) :- sprinkler(on), rain(no), \+grass_below(0.8).
grass(wet) :- sprinkler(off), rain(yes), grass_below(0.75).
grass(dry) :- sprinkler(off), rain(yes), \+grass_below(0.75).
grass(wet) :- sprinkler(off), rain(no), grass_below(0.1).
grass(dry) :- sprinkler(off), rain(no), \+grass_below(0.1).
