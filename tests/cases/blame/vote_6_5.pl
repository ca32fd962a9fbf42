% Every vote for the winner decides.
% run: blame --outcome wins --variable 'yes(_)' -c 'yes(1)' -c 'yes(11)'
% expect causes yes(1) responsibility = 1
% expect causes yes(11) responsibility = 0

0.5::yes(I) :- between(1, 11, I).
at_least(0, _).
at_least(K, I) :- K > 0, I > 0, J is I-1, at_least(K, J).
at_least(K, I) :- K > 0, I > 0, J is I-1, L is K-1, yes(I), at_least(L, J).
wins :- at_least(6, 11).
evidence(yes(I)) :- between(1, 6, I).
evidence(\+yes(I)) :- between(7, 11, I).
