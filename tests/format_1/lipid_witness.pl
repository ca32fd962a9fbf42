% A precise model in which effect is 0.39133192. Ask it the same question, with the same options.
165/337::response1(1); 172/337::response1(2).
assigned :- response1(1).
26/55::response2(1); 41/4730::response2(2); 4/55::response2(3); 371/2838::response2(4); 52/165::response2(5).
improved :- treated, response2(1).
improved :- \+treated, response2(2).
improved :- \+treated, response2(3).
treated :- assigned, response2(1).
treated :- assigned, response2(2).
treated :- assigned, response2(4).
treated :- \+assigned, false.
:- quantity(effect,prob(improved')-prob(improved'')).
:- quantity(helped,prob((improved', \+improved''))).
do(treated').
do(\+treated'').
