% Five members vote, and three votes carry the motion. Responsibility shrinks as the margin grows
% (Chockler and Halpern 2004).
%
% It passed by four to one, so two votes would have to change: each yes has responsibility 1/2.
% Beforehand, member 1 knew nothing of the other votes, and the blame for voting yes is 25/48.
%
% $ plpcf blame vote.pl --outcome passes --variable "yes(_)" -e "yes(1), yes(2), yes(3), yes(4), \+yes(5)"
% cause   necessity  sufficiency  necessity and sufficiency  actual cause  responsibility  blame
% yes(1)  0          -            0                          1             0.5             0.5
% yes(2)  0          -            0                          1             0.5             0.5
% yes(3)  0          -            0                          1             0.5             0.5
% yes(4)  0          -            0                          1             0.5             0.5
% yes(5)  -          -            0                          0             0               0.33333333
%
% Outcome: passes. Variables: yes(1), yes(2), yes(3), yes(4), yes(5).
% In the likeliest context (probability 1) these hold: yes(1), yes(2), yes(3), yes(4).
% A smallest actual cause there is {yes(3), yes(4)}: with \+yes(3), \+yes(4) instead, and nothing held fixed, passes fails.
% $ plpcf blame vote.pl --outcome passes --variable "yes(_)" -c "yes(1)" --fractions
% cause   necessity  sufficiency  necessity and sufficiency  actual cause  responsibility  blame
% yes(1)  6/11       6/11         3/8                        11/16         25/48           25/48
%
% Outcome: passes. Variables: yes(1), yes(2), yes(3), yes(4), yes(5).
% In the likeliest context (probability 1/16) these hold: ...
% A smallest actual cause there is ...

0.5::yes(Member) :- between(1, 5, Member).

passes :- findall(Member, yes(Member), Ayes), length(Ayes, Count), Count >= 3.
