"""Models of format version 1 still open and answer alike.

The files in format_1/ are byte for byte what the first release wrote: `import programs/sprinkler.bif` in each mode, and
`programs/lipid.pl --witness`. Never write them anew.
"""

from pathlib import Path

import pytest

import plpcf

MODELS = Path(__file__).parent / "format_1"
# It was clear and dry. Clouds raise the chance of rain from 0.1 to 0.6.
HAD_IT_BEEN_CLOUDY = {"evidence": {"sky": "clear", "rain": "no"}, "do": "sky(cloudy)"}
WET_IF_CLOUDY = 0.2 * (0.6 * 0.95 + 0.4 * 0.8) + 0.8 * (0.6 * 0.75 + 0.4 * 0.1)


@pytest.mark.parametrize("noise, rain", [("independent", 0.6), ("monotone", (0.6 - 0.1) / 0.9)])
def test_an_imported_network(noise, rain):
    model = plpcf.load(MODELS / f"sprinkler_{noise}.pl")
    assert model.quantity("prob(grass'(wet))", do="sky = cloudy") == pytest.approx(WET_IF_CLOUDY)
    assert model.quantity("prob(rain'(yes))", **HAD_IT_BEEN_CLOUDY) == pytest.approx(rain)


def test_a_network_imported_with_unknown_noise():
    rain = plpcf.load(MODELS / "sprinkler_unknown.pl").quantity("prob(rain'(yes))", **HAD_IT_BEEN_CLOUDY)
    assert (rain.lower, rain.upper) == pytest.approx(((0.6 - 0.1) / 0.9, 0.6 / 0.9), abs=1e-6)


def test_a_witness():
    answers = plpcf.load(MODELS / "lipid_witness.pl").query()
    harmed = 41 / 4730 + 4 / 55
    assert dict(answers) == pytest.approx({"effect": 26 / 55 - harmed, "helped": 26 / 55})
    assert answers["effect"] == pytest.approx(0.39133192)
