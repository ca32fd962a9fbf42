% Seeing, doing and imagining are three different questions.
%
% Seeing the sprinkler on makes rain less likely, since it only runs in summer. Turning it on does not.
% The path is slippery and the sprinkler is on: would it be slippery with the sprinkler off?
%
% $ plpcf sprinkler.pl -q rain -e sprinkler
% rain: 0.1
% $ plpcf sprinkler.pl -q "rain'" -i sprinkler
% rain': 0.35
% $ plpcf sprinkler.pl -q slippery -e slippery -e sprinkler -i sprinkler=false
%  slippery: 1
% slippery': 0.1

0.5::summer.
0.7::sprinkler :- summer.
0.1::rain :- summer.
0.6::rain :- \+summer.

wet :- sprinkler.
wet :- rain.
0.8::slippery :- wet.

query(slippery).
