% Imported from 'sprinkler.bif' with --noise independent.
% Assumed beyond the tables: each row of a table makes a random choice of its own.

:- values(sky, [cloudy, clear]).
0.4::sky(cloudy); 0.6::sky(clear).

:- values(sprinkler, [on, off]).
0.2::sprinkler(on); 0.8::sprinkler(off) :- sky(cloudy).
0.7::sprinkler(on); 0.3::sprinkler(off) :- sky(clear).

:- values(rain, [yes, no]).
0.6::rain(yes); 0.4::rain(no) :- sky(cloudy).
0.1::rain(yes); 0.9::rain(no) :- sky(clear).

:- values(grass, [wet, dry]).
0.95::grass(wet); 0.05::grass(dry) :- sprinkler(on), rain(yes).
0.8::grass(wet); 0.2::grass(dry) :- sprinkler(on), rain(no).
0.75::grass(wet); 0.25::grass(dry) :- sprinkler(off), rain(yes).
0.1::grass(wet); 0.9::grass(dry) :- sprinkler(off), rain(no).
