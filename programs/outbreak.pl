% A relational model with cycles: an infection passes both ways between the wards of a hospital.
%
% It reached surgery. Where would it be, had the door between emergency and surgery been shut?
%
% $ plpcf outbreak.pl
%  infected(emergency): 0.94633731
% infected'(emergency): 0.91056218
%    infected(medical): 0.79301533
%   infected'(medical): 0.65502555
%    infected(surgery): 1
%   infected'(surgery): 0.44293015
%  infected(maternity): 0.31720613
% infected'(maternity): 0.26201022

door(emergency, surgery).
door(emergency, medical).
door(medical, surgery).
door(medical, maternity).

passage(A, B) :- door(A, B).
passage(A, B) :- door(B, A).

0.3::infected(emergency).
0.1::infected(medical).
% Each direction of each passage has a coin of its own.
0.4::infected(To) :- passage(From, To), infected(From).

evidence(infected(surgery)).
do(\+door(emergency, surgery)).
query(infected(_)).
