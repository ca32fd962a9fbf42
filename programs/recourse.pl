% Recourse: a loan was refused. What is the cheapest change that would probably have got it?
%
% The refusal says something about this applicant. She had a job, so it very likely pays too little, and that stays so
% in every what-if world. Her savings and a smaller sum help more together than either does alone.
%
% $ plpcf search recourse.pl --maximize "loan'"
% levers     cost  value
% guarantor  5     0.85
% small_sum  1     0.7
% savings    3     0.5
% (none)     0     0
%
% The value is that of loan' in the what-if world; higher is better.
% Each lever is pulled alone.
%
% $ plpcf search recourse.pl --maximize "loan'" --reach 0.9
% levers              cost  value
% small_sum, savings  4     0.97
% (none)              0     0
%
% The value is that of loan' in the what-if world; higher is better.
% No cheaper set reaches 0.9.

0.7::job.
0.5::well_paid.
0.2::savings.
0.1::guarantor.
0.3::small_sum.

0.95::loan :- job, well_paid.
0.7::loan :- job, small_sum.
0.5::loan :- savings.
0.8::loan :- savings, small_sum.
0.85::loan :- guarantor.

evidence((job, \+savings, \+guarantor, \+small_sum, \+loan)).

lever(small_sum, 1).
lever(savings, 3).
lever(guarantor, 5).
