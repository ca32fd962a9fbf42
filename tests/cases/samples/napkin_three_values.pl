% A simulated sample from a napkin graph. The figure is that of the maximum of the likelihood under its Verma
% constraints, found apart from plpcf with SciPy's SLSQP. The identification formula alone gives 0.33046751.
% run:
% expect answers y'(1) lower = 0.3340482
% expect answers y'(1) upper = 0.3340482

:- values(w,[0,1,2]).
:- values(z,[0,1,2]).
:- values(x,[0,1,2]).
:- values(y,[0,1,2]).
:- mechanism(w,[]).
:- mechanism(z,[w]).
:- mechanism(x,[z]).
:- mechanism(y,[x]).
:- confounded([w,x]).
:- confounded([w,y]).
:- data('napkin_three_values.csv').
do(x'(1)).
query(y'(1)).
